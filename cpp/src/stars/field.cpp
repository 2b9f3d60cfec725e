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
            for (Index begin = 0, end = 0; begin < size; begin = end) {
                for (; end < size && keys[end].first == keys[begin].first; ++end) {
                    order[end] = keys[end].second;
                }
                std::sort(order.data() + begin, order.data() + end, [&](Id a, Id b) {
                    return std::lexicographical_compare(view.row(a), view.row(a) + dims,
                                                        view.row(b), view.row(b) + dims);
                });
            }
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
    for (int axis = 0; axis < dims; ++axis) resolution_[axis] = least_step(axis);
}

Patch Field::near(const Profile& profile, Reach reach) const {
    const Axes sides = profile.half_sides(reach);
    const Doubles sky = simd::broadcast(reach.sky * reach.sky);
    const Doubles motion = simd::broadcast(reach.motion * reach.motion);
    std::vector<Id> found, pending{0};
    while (!pending.empty()) {
        const Id number = pending.back();
        pending.pop_back();
        const double* box = tree_->box(number);
        bool is_apart = false;
        for (int axis = 0; axis < dims(); ++axis) {
            is_apart |= box[axis] - profile.center[axis] > sides[axis] * (1 + 1e-9) ||
                        profile.center[axis] - box[dims() + axis] > sides[axis] * (1 + 1e-9);
        }
        if (is_apart) continue;
        const KdTree::Node& node = tree_->node(number);
        if (!node.is_leaf()) {
            pending.insert(pending.end(), {node.right, number + 1});
            continue;
        }
        const Id first = node.first_leaf * leaf_size;
        const double* leaf = &leaves_[place(first, 0)];
        simd::Mask inside = 0;
        with_view(sky_dims_, reach.motion == any_motion ? sky_dims_ : dims(), [&](View& view) {
            inside = simd::mask_of_64<double>([&](int i) {
                profile.see(leaf + i, leaf_size, view);
                return simd::at_most(view.sky2, sky) & simd::at_most(view.motion2, motion);
            });
        });
        for (; inside; inside &= inside - 1) {
            const Id position = first + __builtin_ctzll(inside);
            if (position < size()) found.push_back(position);
        }
    }
    return at(std::move(found));
}

Patch Field::in_line_with(const Profile& profile, double& radius, double enough) const {
    for (;; radius *= 2) {
        Patch patch = near(profile, {radius, any_motion});
        if (patch.rows.size() >= std::min<double>(enough, 0.9 * size()) || radius > 1e6)
            return patch;
    }
}

Patch Field::of(std::vector<Id> rows) const {
    for (Id& row : rows) row = positions_[row];
    std::sort(rows.begin(), rows.end());
    return at(std::move(rows));
}

Patch Field::at(std::vector<Id> positions) const {
    constexpr int lanes = Patch::lanes;
    const Index count = positions.size(), padded = simd::padded<double>(count), axes = dims();
    Array<double> coordinates(padded * axes);
    for (Index i = 0; i < padded; ++i) {
        const double* source = &leaves_[place(positions[std::min(i, count - 1)], 0)];
        double* target = &coordinates[i / lanes * lanes * axes + i % lanes];
        for (int axis = 0; axis < axes; ++axis) target[axis * lanes] = source[axis * leaf_size];
    }
    for (Id& position : positions) position = rows_[position];
    return {std::move(positions), std::move(coordinates)};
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
