// DBSCAN's three searches of the tree. None of them stores a list of neighbours.
#pragma once

#include "base/union_find.hpp"
#include "neighbors/search.hpp"

namespace starfold {

/// A search with the same reduced radius for every query.
struct FixedRadiusSearch : Visitor {
    FixedRadiusSearch(QueryBlock& queries, double reduced) : Visitor(queries), limit(reduced) {}

    void start() {
        for (int lane = 0; lane < block.size(); ++lane) block.set_reach(lane, limit);
    }

    double limit;
};

/// Which points are core points, and what is known of their clusters.
struct Cores {
    static constexpr Id none = -1, mixed = -2;

    Array<Mask> of_leaf;
    /// By position: the core points of its leaf that it is linked to within the leaf.
    Array<Mask> groups;
    /// By node: a core point joined to all its others, `none` if it has none, or else `mixed`.
    Array<std::atomic<Id>> delegates;
};

enum class PointKind : char { lone, sparse, core };

/// Weighs each point's neighbourhood, and stops as soon as it is heavy enough.
struct CoreSearch : FixedRadiusSearch {
    struct Weights {
        Array<double> by_position, by_node;  ///< Empty if all are 1.
        double needed = 0;
        double enough = 0;  ///< A total that all the negative weights cannot bring below `needed`.
    };

    CoreSearch(QueryBlock& queries, double reduced, const Weights& all, Array<PointKind>& result)
        : FixedRadiusSearch(queries, reduced), weights(all), kinds(result) {}

    void start() {
        FixedRadiusSearch::start();
        std::fill_n(totals, block_size, 0.0);
        std::fill_n(counts, block_size, 0);
        crowded = 0;
    }

    /// Lanes that have counted many points already take the nodes wholly in range at a stroke.
    Mask enter(Id node, Mask lanes) {
        simd::for_bits(lanes & crowded, [&](int lane) {
            if (tree.measure_box(block.point(lane), node).second > limit) return;
            const KdTree::Node& whole = tree.node(node);
            const Id count =
                std::min(whole.end_leaf * leaf_size, tree.size()) - whole.first_leaf * leaf_size;
            add(lane, count, weights.by_node.empty() ? count : weights.by_node[node]);
            lanes &= ~simd::bit(lane);
        });
        return lanes;
    }

    void take(Id leaf, const Hit& hit) {
        const Mask within = block.confirm(leaf, hit, hit.points, limit);
        double weight = 0;
        if (weights.by_position.empty()) {
            weight = simd::count(within);
        } else {
            simd::for_bits(within,
                           [&](int i) { weight += weights.by_position[leaf * leaf_size + i]; });
        }
        add(hit.lane, simd::count(within), weight);
    }

    void add(int lane, Id count, double weight) {
        if ((counts[lane] += count) > 64 * leaf_size) crowded |= simd::bit(lane);
        if ((totals[lane] += weight) >= weights.enough) block.retire(lane);
    }

    void finish() {
        for (int lane = 0; lane < block.size(); ++lane) {
            kinds[block.query(lane)] = totals[lane] >= weights.needed ? PointKind::core
                                       : counts[lane] > 1             ? PointKind::sparse
                                                                      : PointKind::lone;
        }
    }

    const Weights& weights;
    Array<PointKind>& kinds;
    double totals[block_size];
    Id counts[block_size];
    Mask crowded = 0;
};

/// Joins core points to those in earlier leaves, skipping the nodes already joined to them.
struct LinkSearch : FixedRadiusSearch {
    LinkSearch(QueryBlock& queries, double reduced, Cores& known, UnionFind& joined)
        : FixedRadiusSearch(queries, reduced), cores(known), clusters(joined) {}

    void start() {
        FixedRadiusSearch::start();
        for (int lane = 0; lane < block_size; ++lane) {
            roots[lane] = lane < block.size() ? clusters.find(block.query(lane)) : Cores::none;
        }
    }

    Mask enter(Id node, Mask lanes) {
        if (tree.node(node).first_leaf >= block.query(block.size() - 1) / leaf_size) return 0;
        const Id delegate = delegate_of(node);
        if (delegate == Cores::none) return 0;
        if (delegate == Cores::mixed) return lanes;
        return lanes & ~simd::matches_of_64(roots, clusters.find(delegate));
    }

    Id leaves_per_pile() const { return 1; }

    void take(Id leaf, const Hit& hit) {
        for (Mask left = hit.points & cores.of_leaf[leaf]; left;) {
            const Id other = leaf * leaf_size + simd::lowest(left);
            const Mask group = cores.groups[other];
            if (refresh_root(hit.lane) != clusters.find(other) &&
                block.confirm(leaf, hit, left & group, limit)) {
                clusters.join(other, roots[hit.lane]);
                refresh_root(hit.lane);
            }
            left &= ~group;
        }
    }

    /// Brings up to date the root of a lane, and of those that shared it.
    Id refresh_root(int lane) {
        const Id root = clusters.find(roots[lane]);
        if (root != roots[lane]) std::replace(roots, roots + block_size, Id{roots[lane]}, root);
        return root;
    }

    /// Notices when a mixed node has become one cluster. Joins are never undone, so what one
    /// thread notes holds for all.
    Id delegate_of(Id number) {
        Id delegate = cores.delegates[number].load(relaxed);
        if (delegate != Cores::mixed) return delegate;
        const auto include = [&](Id other) {
            if (other == Cores::none || other == Cores::mixed) return other == Cores::none;
            const Id previous = std::exchange(delegate, other);
            return previous == Cores::mixed || clusters.find(previous) == clusters.find(other);
        };
        const KdTree::Node& node = tree.node(number);
        if (node.is_leaf()) {
            for (Mask left = cores.of_leaf[node.first_leaf]; left;
                 left &= ~cores.groups[delegate]) {
                if (!include(node.first_leaf * leaf_size + simd::lowest(left))) return Cores::mixed;
            }
        } else if (!include(delegate_of(number + 1)) || !include(delegate_of(node.right))) {
            return Cores::mixed;
        }
        cores.delegates[number].store(delegate, relaxed);
        return delegate;
    }

    Cores& cores;
    UnionFind& clusters;
    alignas(64) Id roots[block_size];
};

/// Finds each query's nearest core point in range; of several, the first by coordinates.
struct NearestCoreSearch : FixedRadiusSearch {
    /// Without `known`, every point of the tree is a core point.
    NearestCoreSearch(QueryBlock& queries, double reduced, const Cores* known, Array<Id>& result)
        : FixedRadiusSearch(queries, reduced), cores(known), nearest(result) {}

    void start() {
        FixedRadiusSearch::start();
        std::fill_n(best, block_size, limit);
        std::fill_n(found, block_size, Cores::none);
    }

    Mask enter(Id node, Mask lanes) const {
        return cores && cores->delegates[node].load(relaxed) == Cores::none ? 0 : lanes;
    }

    Id leaves_per_pile() const { return 1; }

    void take(Id leaf, const Hit& hit) {
        const int lane = hit.lane;
        simd::for_bits(hit.points & ~tree.twins(leaf) & (cores ? cores->of_leaf[leaf] : ~Mask{0}),
                       [&](int i) {
                           if (hit.lower_bounds[i] > block.tile_reach(lane)) return;
                           const Id core = leaf * leaf_size + i;
                           const double reduced = tree.measure(block.point(lane), core);
                           if (reduced > best[lane]) return;
                           if (reduced == best[lane] && found[lane] != Cores::none &&
                               !tree.precedes(core, found[lane]))
                               return;
                           found[lane] = core;
                           block.set_reach(lane, best[lane] = reduced);
                       });
    }

    void finish() {
        for (int lane = 0; lane < block.size(); ++lane) nearest[block.query(lane)] = found[lane];
    }

    const Cores* cores;
    Array<Id>& nearest;
    double best[block_size];
    Id found[block_size];
};

}  // namespace starfold
