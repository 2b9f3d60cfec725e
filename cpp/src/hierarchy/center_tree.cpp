#include "hierarchy/center_tree.hpp"

namespace starfold {

CenterTree::CenterTree(const Rows& points, const Frame& frame, Linkage method, Job& job)
    : method_(method), dims_(frame.dims()) {
    rows_ = grow(rows_in_frame(points, frame, job), job.filled(row_count(points), 1.0), job);
}

Array<Id> CenterTree::grow(Array<double> centers, const Array<double>& sizes, Job& job) {
    const Index count = sizes.size();
    const KdTree tree(MatrixView<double>{centers.data(), count, dims_}, {}, job);
    const auto points = std::get<MatrixView<double>>(tree.points());
    Array<double>().swap(centers);
    Array<Id> order(count);
    leaves_.resize(tree.leaf_count() * (dims_ + 1) * leaf_size);
    sizes_.resize(count);
    living_.resize(tree.leaf_count());
    if (dims_ >= CenterScreen::least_dims) screen_.emplace(tree);
    job.for_each(tree.leaf_count(), grain_for(leaf_size * dims_), [&](Id leaf) {
        living_[leaf] = simd::first_bits(tree.points_in(leaf));
        for (Id i = leaf * leaf_size; i < (leaf + 1) * leaf_size; ++i) {
            for (Index axis = 0; axis < dims_; ++axis) {
                leaves_[at(i, axis)] = i < count ? points.row(i)[axis] : infinity;
            }
            if (i < count) order[i] = tree.row(i), sizes_[i] = sizes[order[i]];
            leaves_[at(i, dims_)] = lightness(method_, sizes_[std::min<Index>(i, count - 1)]);
            if (screen_) screen_->place(i, &leaves_[at(i, 0)]);
            if (screen_ && i >= count) screen_->remove(i);
        }
    });
    link_fans(tree);
    return order;
}

void CenterTree::link_fans(const KdTree& tree) {
    const Id count = tree.fans().size();
    boxes_.assign(tree.fans().boxes(0), tree.fans().boxes(0) + count * 2 * fan_size * dims_);
    fans_.resize(count);
    leaf_places_.resize(tree.leaf_count());
    for (Id number = count - 1; number >= 0; --number) {  // Each fan comes before those below it.
        Fan& fan = fans_[number] = {tree.fans()[number], -1, {}, {}, {}};
        for (int i = 0; i < fan.count; ++i) {
            const Id first = fan.first_leaves[i] = tree.node(fan.nodes[i]).first_leaf;
            const Id end = fan.end_leaves[i] = tree.node(fan.nodes[i]).end_leaf;
            const auto admit = [&](const double* values, int size) {
                fan.lightest[i] =
                    std::max(fan.lightest[i], *std::max_element(values, values + size));
            };
            if (fan.fans[i] != Fans::none) {
                fans_[fan.fans[i]].parent = number * fan_size + i;
                admit(fans_[fan.fans[i]].lightest, fan_size);
                continue;
            }
            for (Id leaf = first; leaf < end; ++leaf) {
                leaf_places_[leaf] = number * fan_size + i;
                admit(&leaves_[at(leaf * leaf_size, dims_)], leaf_size);
            }
        }
    }
}

bool CenterTree::blend(Pair& pair) {
    auto& [a, b] = pair;
    if (sizes_[a] < sizes_[b]) std::swap(a, b);  // The larger half moves less.
    const MergeRule rule{method_, sizes_[a], sizes_[b], 0};
    bool has_left = false;
    for (Index axis = 0; axis < dims_; ++axis) {
        double& x = leaves_[at(a, axis)];
        x = rule.mean(x, leaves_[at(b, axis)]);
        const double* const limits = limits_of(leaf_places_[a / leaf_size], axis);
        has_left |= (x < limits[0]) | (x > limits[fan_size]);
    }
    sizes_[a] += sizes_[b];
    leaves_[at(a, dims_)] = lightness(method_, sizes_[a]);
    leaves_[at(b, 0)] = infinity;
    if (screen_) screen_->place(a, &leaves_[at(a, 0)]), screen_->remove(b);
    return has_left;
}

void CenterTree::settle(Pair pair, bool has_left) {
    const auto [a, b] = pair;
    living_[b / leaf_size] &= ~simd::bit(b % leaf_size);
    for (Index axis = 0; axis < dims_ && has_left; ++axis) {
        const double x = leaves_[at(a, axis)];
        for (Place place = leaf_places_[a / leaf_size]; place >= 0;) {
            double* const limits = limits_of(place, axis);
            if (x >= limits[0] && x <= limits[fan_size]) break;
            limits[x < limits[0] ? 0 : fan_size] = x;
            place = fans_[place / fan_size].parent;
        }
    }
}

Id CenterTree::merge(Pair pair) {
    const bool has_left = blend(pair);
    settle(pair, has_left);
    return pair.first;
}

void CenterTree::merge(std::vector<Pair> pairs, Job& job) {
    Array<char> have_left(pairs.size());
    job.for_each(pairs.size(), grain_for(16 * dims_),
                 [&](Index i) { have_left[i] = blend(pairs[i]); });
    for (std::size_t i = 0; i < pairs.size(); ++i) settle(pairs[i], have_left[i]);
}

Array<Id> CenterTree::regrow(Job& job) {
    const Array<Id> kept = living(job);
    const Index count = kept.size();
    Array<double> centers(count * dims_), sizes(count);
    job.for_each(count, grain_for(4 * dims_), [&](Index i) {
        for (Index axis = 0; axis < dims_; ++axis) {
            centers[i * dims_ + axis] = leaves_[at(kept[i], axis)];
        }
        sizes[i] = sizes_[kept[i]];
    });
    Array<Id> former = grow(std::move(centers), sizes, job), rows(count);
    job.for_each(count, light_grain, [&](Index i) {
        former[i] = kept[former[i]];
        rows[i] = rows_[former[i]];
    });
    rows_.swap(rows);
    return former;
}

}  // namespace starfold
