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
      rows_(batch * capacity_),
      order_(rows_.size()),
      sorted_positions_(rows_.size()),
      reduced_(rows_.size()),
      distances_(rows_.size()),
      sorted_distances_(rows_.size()) {}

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

void NearestCandidates::shorten(int lane) {
    drop_beyond(lane, bound_kth_smallest(lists_[lane].lower_bounds, lists_[lane].size, k_));
}

/// Shortens a vector's worth of lists at a time, while enough are left to share the cost. Returns
/// the rest.
Mask NearestCandidates::shorten_side_by_side(Mask lanes) {
    constexpr int width = simd::lanes<float>;
    while (k_ <= most_side_by_side && 3 * simd::count(lanes) >= k_ + 6) {
        const int real = std::min(simd::count(lanes), width);
        const auto lane = simd::take_bits<width>(lanes);
        const float* bounds[width];
        Index sizes[width];
        for (int i = 0; i < width; ++i) {
            bounds[i] = lists_[lane[i]].lower_bounds;
            sizes[i] = lists_[lane[i]].size;
        }
        const simd::Floats kth = kth_smallest_of_each(bounds, sizes, k_);
        for (int i = 0; i < real; ++i) drop_beyond(lane[i], kth[i]);
    }
    return lanes;
}

void NearestCandidates::tighten(Mask lanes) {
    simd::for_bits(shorten_side_by_side(lanes), [&](int lane) { shorten(lane); });
    simd::for_bits(lanes, [&](int lane) {
        List& list = lists_[lane];
        if (list.size > crowded_) {
            drop_beyond(lane, kth_smallest(list.lower_bounds, list.size, k_, scratch_.data()));
        }
        if (list.size > crowded_) keep_exactly_k(lane);
        list.tighten_at = list.size + step_;
    });
}

void NearestCandidates::finish() {
    Mask longer = 0;
    for (int lane = 0; lane < block.size(); ++lane) longer |= Mask{lists_[lane].size > k_} << lane;
    simd::for_bits(shorten_side_by_side(longer), [&](int lane) {
        if (lists_[lane].size > k_ + 4) shorten(lane);
    });
}

/// For lists that bounds cannot shorten: ties, or distances beyond the precision of a float.
void NearestCandidates::keep_exactly_k(int lane) {
    sort_lists(lane, lane + 1);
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

void NearestCandidates::sort_lists(int first, int end) {
    const auto for_lists = [&](const auto& step) {
        for (int lane = first; lane < end; ++lane) {
            if (lists_[lane].size > 0) step(lane, List{lists_[lane]}, Index{starts_[lane]});
        }
    };
    starts_[first] = 0;
    for (int lane = first; lane < end; ++lane)
        starts_[lane + 1] = starts_[lane] + lists_[lane].size;
    // In few dimensions, the neighbours are shared and still in the cache.
    if (k_ <= leaf_size && tree.dims() > 3) {
        for_lists([&](int, List list, Index) { tree.prefetch_points(list.positions, list.size); });
    }
    for_lists([&](int lane, List list, Index start) {
        tree.measure(block.point(lane), list.positions, list.size, &reduced_[start]);
        for (Index i = 0; i < list.size; ++i) rows_[start + i] = tree.row(list.positions[i]);
    });
    // Unequal squares can share a square root, and ties are those that the caller sees.
    tree.space().to_distances(reduced_.data(), starts_[end], distances_.data());
    for_lists([&](int, List list, Index start) {
        argsort(&distances_[start], &rows_[start], list.size, &order_[start]);
    });
    for_lists([&](int, List list, Index start) {
        for (Index i = start, stop = start + k_; i < stop; ++i) {
            sorted_positions_[i] = list.positions[order_[i]];
            sorted_distances_[i] = distances_[start + order_[i]];
        }
    });
}

double NearestCandidates::kth_distance(int lane, Id* samples, int wanted, Id filler) {
    const List& list = lists_[lane];
    const float kth = kth_smallest(list.lower_bounds, list.size, k_, scratch_.data());
    drop_beyond(lane, kth);

    // No k-th distance is below the k-th lower bound, so points surely within that need no measure.
    constexpr int width = simd::lanes<float>;
    const float sure = static_cast<float>(tree.tiles().surely_within(kth, list.slack));
    Index inside = 0, doubtful = 0;
    for (Index i = 0; i < list.size; i += width) {
        const Mask valid = valid_lanes(list.size - i);
        const Mask unsure = simd::at_most(simd::broadcast(sure), simd::load(list.lower_bounds + i));
        simd::store_packed(&order_[inside], simd::load(list.positions + i), valid & ~unsure);
        simd::store_packed(&rows_[doubtful], simd::load(list.positions + i), valid & unsure);
        inside += simd::count(valid & ~unsure);
        doubtful += simd::count(valid & unsure);
    }
    tree.measure(block.point(lane), rows_.data(), doubtful, reduced_.data());
    tree.space().to_distances(reduced_.data(), doubtful, distances_.data());
    double* const answer = &reduced_[k_ - 1 - inside];
    std::nth_element(reduced_.data(), answer, reduced_.data() + doubtful);
    const double distance = tree.space().to_distance(*answer);

    // With a Mirror, the list's order and what is sure in it depend on the threads. The samples
    // must not.
    if (Mirror::suits(tree)) {
        for (Index i = 0; i < doubtful; ++i) {
            if (distances_[i] < distance) order_[inside++] = rows_[i];
        }
        const auto lot = [own = block.query(lane)](Id other) {
            return (own ^ other) * 0x9e3779b1u;
        };
        const Index drawn = std::min<Index>(inside, wanted);
        std::partial_sort(order_.data(), order_.data() + drawn, order_.data() + inside,
                          [&](Id a, Id b) { return lot(a) < lot(b); });
        inside = drawn;
    }
    for (Index i = 0; i < wanted; ++i) {
        samples[i] = i < inside ? order_[inside > wanted ? i * inside / wanted : i] : filler;
    }
    return distance;
}

}  // namespace starfold
