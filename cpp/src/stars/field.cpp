#include "stars/field.hpp"

#include <numeric>

namespace starfold::stars {
namespace {

/// The columns, with the positions first.
std::vector<Index> axis_order(VectorView<Index> positions, Index columns) {
    require(columns <= max_dims, "star clusters are sought in at most ", max_dims,
            " columns, but there are ", columns);
    require(positions.size < columns, "position_columns must leave a column for the motion");
    std::vector<Index> order(positions.begin(), positions.end());
    for (Index column = 0; column < columns; ++column) {
        if (!std::count(positions.begin(), positions.end(), column)) order.push_back(column);
    }
    require(static_cast<Index>(order.size()) == columns,
            "position_columns must be different columns, from 0 to ", columns - 1);
    return order;
}

/// The rows in an order that depends on their values alone.
Array<Id> by_value(const Rows& points, Job& job) {
    const Index size = row_count(points), dims = column_count(points);
    Array<std::pair<std::uint32_t, Id>> keys(size);
    Array<Id> order(size);
    std::visit(
        [&](auto view) {
            job.for_each(size, light_grain,
                         [&](Id row) { keys[row] = {fingerprint(view.row(row), dims), row}; });
            radix_sort(keys, [](auto key) { return key.first; }, job);
            job.for_each(size, light_grain, [&](Index begin) {
                if (begin > 0 && keys[begin].first == keys[begin - 1].first) return;
                Index end = begin;
                for (; end < size && keys[end].first == keys[begin].first; ++end)
                    order[end] = keys[end].second;
                std::sort(order.data() + begin, order.data() + end, [&](Id a, Id b) {
                    return std::lexicographical_compare(view.row(a), view.row(a) + dims,
                                                        view.row(b), view.row(b) + dims);
                });
            });
        },
        points);
    return order;
}

}  // namespace

Field::Field(const Rows& points, VectorView<Index> positions, Job& job)
    : sky_dims_(positions.size) {
    require_shape(points);
    checked_magnitude(points, max_magnitude, job);
    const Index size = row_count(points), dims = column_count(points);
    columns_ = axis_order(positions, dims);
    const Array<Id> order = by_value(points, job);
    Array<double> sorted(size * dims);
    job.for_each(size, light_grain, [&](Index i) {
        Axes point;
        copy_row(points, order[i], point.data());
        for (Index axis = 0; axis < dims; ++axis) sorted[i * dims + axis] = point[columns_[axis]];
    });
    tree_ = std::make_unique<KdTree>(MatrixView<double>{sorted.data(), size, dims}, SearchOptions{},
                                     job);
    leaves_ = job.filled(tree_->leaf_count() * dims * leaf_size, infinity);
    rows_.resize(size);
    positions_.resize(size);
    job.for_each(size, light_grain, [&](Id position) {
        const Index i = tree_->row(position);
        positions_[rows_[position] = order[i]] = position;
        for (int axis = 0; axis < dims; ++axis)
            leaves_[place(position, axis)] = sorted[i * dims + axis];
    });
    job.run(dims, [&](int axis) { resolution_[axis] = least_step(axis); });
}

Field::Subset Field::within(const Profile& profile, Reach reach) const {
    const Axes sides = profile.half_sides(reach);
    Subset found;
    for (std::vector<Id> pending{0}; !pending.empty();) {
        const Id number = pending.back();
        pending.pop_back();
        const double* box = tree_->box(number);
        bool is_apart = false;
        for (int axis = 0; axis < dims(); ++axis) {
            is_apart |= box[axis] - profile.center[axis] > sides[axis] * (1 + 1e-9) ||
                        profile.center[axis] - box[dims() + axis] > sides[axis] * (1 + 1e-9);
        }
        if (is_apart) continue;
        if (const KdTree::Node& node = tree_->node(number); node.is_leaf())
            found.leaves.emplace_back(node.first_leaf, 0);
        else
            pending.insert(pending.end(), {node.right, number + 1});
    }

    const Doubles sky = simd::broadcast(reach.sky * reach.sky);
    const Doubles motion = simd::broadcast(reach.motion * reach.motion);
    with_view(sky_dims_, reach.motion == any_motion ? sky_dims_ : dims(), [&](View& view) {
        for (auto& [leaf, inside] : found.leaves) {
            const double* columns = &leaves_[place(leaf * leaf_size, 0)];
            inside =
                simd::first_bits(tree_->points_in(leaf)) & simd::mask_of_64<double>([&](int i) {
                    profile.see(columns + i, leaf_size, view);
                    return simd::at_most(view.sky2, sky) & simd::at_most(view.motion2, motion);
                });
            found.size += simd::count(inside);
        }
    });
    return found;
}

Field::Subset Field::within_widened(const Profile& profile, double& radius, double enough) const {
    for (;; radius *= 2) {
        Subset found = within(profile, {radius, any_motion});
        if (found.size >= std::min(enough, 0.9 * size()) || radius > 1e6) return found;
    }
}

Patch Field::of(std::vector<Id> rows) const {
    for (Id& row : rows) row = positions_[row];
    std::sort(rows.begin(), rows.end());
    Subset chosen{{}, static_cast<Index>(rows.size())};
    for (const Id position : rows) {
        if (chosen.leaves.empty() || chosen.leaves.back().first != position / leaf_size)
            chosen.leaves.emplace_back(position / leaf_size, 0);
        chosen.leaves.back().second |= simd::bit(position % leaf_size);
    }
    return gather(chosen);
}

Patch Field::gather(const Subset& stars) const {
    Patch patch{Array<Id>(stars.size), {}};
    const Index stride = patch.stride();
    patch.coordinates.resize(stride * dims());
    Index next = 0;
    for (const auto& [leaf, inside] : stars.leaves) {
        int places[leaf_size], count = 0;
        simd::for_bits(inside, [&](int i) { places[count++] = i; });
        const auto copy = [&](const auto* source, auto* target) {
            for (int i = 0; i < count; ++i) target[next + i] = source[places[i]];
        };
        copy(&rows_[leaf * leaf_size], patch.rows.data());
        for (int axis = 0; axis < dims(); ++axis)
            copy(&leaves_[place(leaf * leaf_size, axis)], patch.coordinates.data() + axis * stride);
        next += count;
    }
    for (int axis = 0; axis < dims() && next > 0; ++axis) {
        double* const column = &patch.coordinates[axis * stride];
        std::fill(column + next, column + stride, column[next - 1]);
    }
    return patch;
}

double Field::least_step(int axis) const {
    std::vector<double> values(std::min<Index>(size(), 16384));
    const Index count = values.size();
    for (Index i = 0; i < count; ++i) values[i] = leaves_[place(i * size() / count, axis)];
    std::sort(values.begin(), values.end());
    double step = infinity;
    std::vector<double> central(4);
    for (Index i = 1; i < count; ++i) {
        const double gap = values[i] - values[i - 1];
        if (gap > 0) step = std::min(step, gap);
        if (i > count / 10 && i < count - count / 10) central.push_back(gap);
    }
    if (step == infinity) return std::max(1.0, std::abs(values[0]));
    // Recentring turns rounded motions a little apart. That leaves a comb, of wide and equal gaps.
    std::partial_sort(central.begin(), central.begin() + 4, central.end(), std::greater{});
    const double mean = std::accumulate(central.begin(), central.end(), 0.0) / central.size();
    return central[3] > std::max(0.7 * central[0], 15 * mean) ? central[0] : step;
}

}  // namespace starfold::stars
