#include "neighbors/nearest.hpp"

namespace starfold {

NearestCandidates::NearestCandidates(QueryBlock& queries, Index k)
    : Visitor(queries),
      k_(k),
      step_(k / 2 + 8),
      // In many columns the bounds are looser, and measuring a list costs more than keeping it.
      crowded_((k + k / 2 + 32) * (tree.dims() < 256 ? 1 : 4)),
      capacity_(simd::padded<float>(crowded_ + step_ + leaf_size + select_padding)),
      lower_bounds_(block_size * capacity_),
      scratch_(2 * capacity_),
      positions_(block_size * capacity_),
      rows_(capacity_),
      order_(capacity_),
      sorted_positions_(k),
      reduced_(capacity_),
      distances_(capacity_),
      sorted_distances_(k) {}

void NearestCandidates::start() {
    for (int lane = 0; lane < block.size(); ++lane) {
        lists_[lane] = {&lower_bounds_[lane * capacity_], &positions_[lane * capacity_], 0, k_, 0};
        const double* const point = block.point(lane);
        if (lane > 0 && std::equal(point, point + tree.dims(), block.point(lane - 1))) {
            block.retire(lane);
        }
    }
}

/// Given a lower bound that k of the list are within, drops what cannot be among the k nearest.
void NearestCandidates::drop_beyond(int lane, float kth_lower_bound) {
    List& list = lists_[lane];
    const double reach = tree.tiles().upper_bound(kth_lower_bound, list.slack);
    if (reach < block.tile_reach(lane)) block.set_tile_reach(lane, reach);
    list.size = keep_at_most(block.tile_reach(lane), list.lower_bounds, list.positions, list.size);
}

void NearestCandidates::tighten(int lane) {
    List& list = lists_[lane];
    drop_beyond(lane, bound_kth_smallest(list.lower_bounds, list.size, k_));
    if (list.size > crowded_) {
        drop_beyond(lane, kth_smallest(list.lower_bounds, list.size, k_, scratch_.data()));
    }
    if (list.size > crowded_) keep_exactly_k(lane);
    list.tighten_at = list.size + step_;
}

/// For lists that bounds cannot shorten: ties, or distances beyond the precision of a float.
void NearestCandidates::keep_exactly_k(int lane) {
    const Found nearest = sorted(lane);
    const Tiles& tiles = tree.tiles();
    List& list = lists_[lane];
    const double farthest = tree.space().reach_of(nearest.distances[k_ - 1]);
    constexpr double underflow = 0x1p-120;
    for (Index i = 0; i < k_; ++i) {
        const double exact = std::min(reduced_[order_[i]] * tiles.unit(), Tiles::too_long);
        list.lower_bounds[i] = static_cast<float>(exact * (1 - tiles.error()) - underflow);
        list.positions[i] = nearest.positions[i];
    }
    list.size = k_;
    list.slack = farthest * tiles.unit() < Tiles::too_long ? 2 * underflow : infinity;
    block.set_reach(lane, farthest);
}

void NearestCandidates::prepare_sorted(int lane) {
    const List& list = lists_[lane];
    if (list.size > k_ + 4) drop_beyond(lane, bound_kth_smallest(list.lower_bounds, list.size, k_));
    if (k_ <= leaf_size) tree.prefetch_points(list.positions, list.size);
}

NearestCandidates::Found NearestCandidates::sorted(int lane) {
    const List& list = lists_[lane];

    tree.measure(block.point(lane), list.positions, list.size, reduced_.data());
    for (Index i = 0; i < list.size; ++i) rows_[i] = tree.row(list.positions[i]);
    // Unequal squares can share a square root, and ties are those that the caller sees.
    tree.space().to_distances(reduced_.data(), list.size, distances_.data());
    argsort(distances_.data(), rows_.data(), list.size, order_.data());
    for (Index i = 0; i < k_; ++i) {
        sorted_positions_[i] = list.positions[order_[i]];
        sorted_distances_[i] = distances_[order_[i]];
    }
    return {sorted_positions_.data(), sorted_distances_.data()};
}

double NearestCandidates::kth_distance(int lane, Id* samples, int wanted) {
    const List& list = lists_[lane];
    const float kth = kth_smallest(list.lower_bounds, list.size, k_, scratch_.data());
    drop_beyond(lane, kth);

    // No k-th distance is below the k-th lower bound, so points surely within that need no measure.
    constexpr int width = simd::lanes<float>;
    const float sure = static_cast<float>(tree.tiles().surely_within(kth, list.slack));
    Index inside = 0, doubtful = 0;
    for (Index i = 0; i < list.size; i += width) {
        const Mask valid = simd::first_bits(std::min<Index>(list.size - i, width));
        const Mask unsure = simd::at_most(simd::broadcast(sure), simd::load(list.lower_bounds + i));
        simd::store_packed(&order_[inside], simd::load(list.positions + i), valid & ~unsure);
        simd::store_packed(&rows_[doubtful], simd::load(list.positions + i), valid & unsure);
        inside += simd::count(valid & ~unsure);
        doubtful += simd::count(valid & unsure);
    }
    for (Index i = 0; i < wanted; ++i) {
        samples[i] = i < inside ? order_[inside > wanted ? i * inside / wanted : i] : -1;
    }
    tree.measure(block.point(lane), rows_.data(), doubtful, reduced_.data());
    double* const answer = &reduced_[k_ - 1 - inside];
    std::nth_element(reduced_.data(), answer, reduced_.data() + doubtful);
    return tree.space().to_distance(*answer);
}

}  // namespace starfold
