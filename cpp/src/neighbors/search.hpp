// The one tree walk. Nearest neighbours, radius queries, spanning trees and DBSCAN differ only in
// their visitor: what they skip, and what they do with a hit.
#pragma once

#include "neighbors/queries.hpp"
#include "neighbors/query_block.hpp"

namespace starfold {

/// What a visitor does unless it says otherwise. It must add `void take(Id leaf, const Hit&)`.
struct Visitor {
    explicit Visitor(QueryBlock& queries) : block(queries), tree(queries.tree()) {}

    /// Called when new queries are loaded, to set their reach.
    void start() {}
    /// Those of `lanes` that have any use for the node.
    Mask enter(Id /*node*/, Mask lanes) { return lanes; }
    /// How many leaves of a pile of identical points are worth seeing.
    Id leaves_per_pile() const { return tree.leaf_count(); }
    /// Called when the block's walk is over.
    void finish() {}

    QueryBlock& block;
    const KdTree& tree;
};

/// Takes a block of queries through the tree, outwards from its home leaf.
template <class V>
class Walk {
public:
    Walk(V& visitor, Job& job) : visitor_(visitor), block_(visitor.block), tree_(visitor.tree), job_(job) {}

    void from(Id home) { from(home, 0, block_.active()); }

private:
    void from(Id home, Id number, Mask lanes) {
        const Fans::Fan& fan = tree_.fans()[number];
        int place = 0;
        while (!tree_.node(fan.nodes[place]).holds(home)) ++place;
        Mask unseen = simd::first_bits(fan.count) & ~simd::bit(place);
        const Mask entering = visitor_.enter(fan.nodes[place], lanes);
        if (fan.fans[place] == Fans::none) {
            scan(tree_.node(fan.nodes[place]), entering);
            // The first few leaves shorten the reach most, so the rest are tested again.
            unseen &= ~visit(number, lanes, unseen, 3);
        } else if (entering) {
            from(home, fan.fans[place], entering);
        }
        visit(number, lanes, unseen, fan_size);
    }

    /// Goes down to at most `most` of the fan's nodes at the `wanted` places. Returns the places
    /// that need no further visit.
    Mask visit(Id number, Mask lanes, Mask wanted, int most) {
        if (!wanted || !(lanes &= block_.active())) return wanted;
        const Fans::Fan& fan = tree_.fans()[number];
        const Reached reached = tree_.method() == SearchMethod::brute ? everything(lanes, wanted) : block_.reach(number, lanes, wanted);
        const int count = std::min(most, reached.count);
        for (int i = 0; i < count; ++i) {
            if (i + 1 < count) prefetch(fan, reached.places[i + 1]);
            const Id node = fan.nodes[reached.places[i]], below = fan.fans[reached.places[i]];
            const Mask entering = visitor_.enter(node, reached.lanes[i]);
            if (below == Fans::none) {
                scan(tree_.node(node), entering);
            } else {
                visit(below, entering, simd::first_bits(tree_.fans()[below].count), fan_size);
            }
        }
        for (int i = count; i < reached.count; ++i) wanted &= ~simd::bit(reached.places[i]);
        return wanted;
    }

    static Reached everything(Mask lanes, Mask wanted) {
        Reached all = {};
        simd::for_bits(wanted, [&](int place) {
            all.places[all.count] = place;
            all.lanes[all.count++] = lanes;
        });
        return all;
    }

    void prefetch(const Fans::Fan& fan, int place) const {
        const Id below = fan.fans[place], dims = tree_.dims();
        if (below == Fans::none) {
            simd::prefetch(tree_.tiles().tile(tree_.node(fan.nodes[place]).first_leaf), leaf_size * (dims + 1));
        } else {
            simd::prefetch(&tree_.fans()[below], 1);
            simd::prefetch(tree_.fans().boxes(below), 2 * fan_size * dims);
        }
    }

    void scan(const KdTree::Node& node, Mask lanes) {
        const Id end = std::min(node.end_leaf, node.first_leaf + visitor_.leaves_per_pile());
        for (Id leaf = node.first_leaf; leaf < end && (lanes &= block_.active()); ++leaf) {
            for (const Hit& hit : block_.scan(leaf, lanes)) visitor_.take(leaf, hit);
            if (++scans_ % 512 == 0) job_.checkpoint();
        }
    }

    V& visitor_;
    QueryBlock& block_;
    const KdTree& tree_;
    Job& job_;
    unsigned scans_ = 0;
};

/// Searches from all queries in parallel, with one V(block, arguments...) a task.
template <class V, class... Arguments>
void search(const KdTree& tree, const Queries& queries, Job& job, Arguments&&... arguments) {
    // Queries far apart share few leaves, unless there are too many axes for boxes to matter.
    const Id leaves_per_block = 1 << std::clamp(tree.dims() - 6, 0, 30);
    const Index grain = block_size * std::clamp<Index>(queries.size() / (block_size * 256), 1, 32);
    job.for_blocks(queries.size(), grain, [&](Index next, Index end) {
        QueryBlock block(tree);
        V visitor(block, arguments...);
        Walk walk(visitor, job);
        while (next < end) {
            const Index first = next;
            Id numbers[block_size];
            do {
                numbers[next - first] = queries.number(next);
            } while (++next < std::min(end, first + block_size) &&
                     queries.home(next) - queries.home(first) < leaves_per_block);
            block.load(queries.points(), numbers, next - first);
            visitor.start();
            walk.from(queries.home((first + next) / 2));
            visitor.finish();
        }
    });
}

}  // namespace starfold
