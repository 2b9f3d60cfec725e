#pragma once

#include "graph/forest.hpp"
#include "neighbors/search.hpp"

namespace starfold {

/// Searches for outgoing edges that beat their component's best. It reads `best` but leaves it
/// alone, so which of several equal edges it finds does not depend on the other threads.
class EdgeSearch : public Visitor {
public:
    EdgeSearch(QueryBlock& queries, Forest& forest) : Visitor(queries), forest_(forest) {}

    void start() {
        stalled_ = 0;
        std::fill_n(misses_, block_size, 0);
        for (int lane = 0; lane < block.size(); ++lane) {
            components_[lane] = forest_.components[block.query(lane)];
            lower_bound_to(lane, forest_.best[components_[lane]]);
        }
    }

    Mask enter(Id node, Mask lanes) const {
        if (forest_.node_components[node] != Forest::none) {
            lanes &= ~simd::matches_of_64(components_, forest_.node_components[node]);
        }
        const simd::Doubles least = simd::broadcast(forest_.least_cores[node]);
        lanes &= ~simd::mask_of_64<double>(
            [&](int i) { return simd::at_most(simd::load(bounds_ + i), least); });
        simd::for_bits(lanes & stalled_, [&](int lane) {
            const double nearest =
                tree.space().to_distance(tree.measure_box(block.point(lane), node).first);
            if (nearest / forest_.alpha >= bounds_[lane]) lanes &= ~simd::bit(lane);
        });
        return lanes;
    }

    Id leaves_per_pile() const { return 1; }

    void take(Id leaf, const Hit& hit) {
        const Id first = leaf * leaf_size, query = block.query(hit.lane);
        const Id component = components_[hit.lane];
        Mask foreign = hit.points & ~tree.twins(leaf) &
                       ~simd::matches_of_64(&forest_.components[first], component);
        if (!foreign || !(block.active() & simd::bit(hit.lane))) return;

        const double bound = bounds_[hit.lane];
        foreign &= ~at_least(&forest_.cores[first], bound);
        simd::for_bits(foreign, [&](int i) {
            if (hit.lower_bounds[i] > block.tile_reach(hit.lane)) return;
            const double reduced = tree.measure(block.point(hit.lane), first + i);
            const double weight =
                mutual_reachability(forest_.cores[query], forest_.cores[first + i],
                                    tree.space().to_distance(reduced), forest_.alpha);
            if (weight >= bounds_[hit.lane]) {
                if (++misses_[hit.lane] == leaf_size) stalled_ |= simd::bit(hit.lane);
                return;
            }
            forest_.offers[query] = weight;
            forest_.targets[query] = first + i;
            lower_bound_to(hit.lane, weight);
        });
        if (bounds_[hit.lane] == bound) return;
        simd::for_bits(simd::matches_of_64(components_, component) & block.active(),
                       [&](int lane) { lower_bound_to(lane, bounds_[hit.lane]); });
    }

    void finish() {
        for (int lane = 0; lane < block.size(); ++lane) {
            double& floor = forest_.floors[block.query(lane)];
            floor = std::max(floor, bounds_[lane]);
        }
    }

private:
    static Mask at_least(const double* values, double bound) {
        return simd::mask_of_64<double>(
            [&](int i) { return simd::at_most(simd::broadcast(bound), simd::load(values + i)); });
    }

    void lower_bound_to(int lane, double weight) {
        bounds_[lane] = weight;
        block.set_reach(lane, tree.space().reach_of(weight * forest_.alpha));
        if (weight <= forest_.floors[block.query(lane)]) block.retire(lane);
    }

    Forest& forest_;
    /// Lanes that keep measuring edges no lighter than their bound. Seen from a sentinel such as
    /// 1e20, all the other points tie, and only an exact test of the boxes can skip them.
    Mask stalled_ = 0;
    Id misses_[block_size];
    alignas(64) double bounds_[block_size] = {};
    alignas(64) Id components_[block_size] = {};
};

}  // namespace starfold
