// The one tree walk. Nearest neighbours, radius queries, spanning trees and DBSCAN differ only in
// their visitor: what they skip, and what they do with a hit.
#pragma once

#include "neighbors/mirror.hpp"
#include "neighbors/queries.hpp"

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
    /// Called when all the hits in a leaf have been taken.
    void leave(Id /*leaf*/) {}
    /// Called when the block's walk is over.
    void finish() {}

    QueryBlock& block;
    const KdTree& tree;
};

/// Takes a block of queries through the tree, outwards from its home leaf.
template <class V>
class Walk {
public:
    Walk(V& visitor, Mirror* mirror, Job& job)
        : visitor_(visitor),
          block_(visitor.block),
          tree_(visitor.tree),
          mirror_(mirror),
          job_(job) {}

    void from(Id home) { visit_from(home, 0, block_.active()); }

private:
    void visit_from(Id home, Id number, Mask lanes) {
        const Fans::Fan& fan = tree_.fans()[number];
        int place = 0;
        while (!tree_.node(fan.nodes[place]).holds(home)) ++place;
        const Mask entering = visitor_.enter(fan.nodes[place], lanes);
        if (fan.fans[place] == Fans::none) {
            scan(tree_.node(fan.nodes[place]), entering);
        } else {
            visit_from(home, fan.fans[place], entering);
        }
        visit(number, lanes, simd::bit(place));
    }

    /// Goes down to the fan's nodes that are in reach, but for the places already `seen`.
    void visit(Id number, Mask lanes, Mask seen) {
        const Fans::Fan& fan = tree_.fans()[number];
        const Mask wanted = simd::first_bits(fan.count) & ~seen;
        if (!wanted || !(lanes &= block_.active())) return;
        const Reached reached = in_reach(number, lanes, wanted);
        for (int i = 0; i < reached.count; ++i) {
            if (i + 1 < reached.count) prefetch(fan, reached.places[i + 1]);
            const Id node = fan.nodes[reached.places[i]], below = fan.fans[reached.places[i]];
            const Mask entering = visitor_.enter(node, reached.lanes[i]);
            below == Fans::none ? scan(tree_.node(node), entering) : visit(below, entering, 0);
        }
    }

    /// Where noise fills many columns, no box is ever out of reach, and testing them costs a tenth
    /// of the time. So each test that rules out next to nothing lengthens the pause to the next.
    Reached in_reach(Id fan, Mask lanes, Mask wanted) {
        if (tree_.method() == SearchMethod::brute) return everything(lanes, wanted);
        const bool may_pause = tree_.tiles().is_coded() && tree_.fans()[fan].fans[0] == Fans::none;
        if (may_pause && paused_ > 0) return --paused_, everything(lanes, wanted);
        const Reached reached = block_.reach(fan, lanes, wanted);
        if (!may_pause) return reached;
        int kept = 0;
        for (int i = 0; i < reached.count; ++i) kept += simd::count(reached.lanes[i]);
        const bool was_idle = 16 * kept >= 15 * simd::count(lanes) * simd::count(wanted);
        idle_tests_ = was_idle ? idle_tests_ + 1 : 0;
        paused_ = std::clamp(idle_tests_ - 1, 0, 7);
        return reached;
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
            tree_.tiles().prefetch(tree_.node(fan.nodes[place]).first_leaf);
        } else {
            simd::prefetch(&tree_.fans()[below], 1);
            simd::prefetch(tree_.fans().boxes(below), 2 * fan_size * dims);
        }
    }

    void scan(const KdTree::Node& node, Mask lanes) {
        const Id end = std::min(node.end_leaf, node.first_leaf + visitor_.leaves_per_pile());
        for (Id leaf = node.first_leaf; leaf < end && (lanes &= block_.active()); ++leaf) {
            const Mask near = mirror_ ? mirror_->narrow(block_, leaf, lanes) : lanes;
            if (!near) continue;
            const bool is_mirrored = mirror_ && mirror_->wants(block_, leaf, near);
            for (const Hit& hit : block_.scan(leaf, is_mirrored ? ~Mask{0} : near)) {
                if (near & simd::bit(hit.lane)) visitor_.take(leaf, hit);
            }
            if (is_mirrored) mirror_->keep(block_, leaf);
            visitor_.leave(leaf);
            if (++scans_ % 512 == 0) job_.checkpoint();
        }
    }

    V& visitor_;
    QueryBlock& block_;
    const KdTree& tree_;
    Mirror* mirror_;
    Job& job_;
    unsigned scans_ = 0;
    int idle_tests_ = 0, paused_ = 0;
};

/// Searches from all queries in parallel, with one V(block, arguments...) a task.
template <class V, class... Arguments>
void search(const KdTree& tree, const Queries& queries, Job& job, Arguments&&... arguments) {
    // Queries far apart share few leaves, unless there are too many axes for boxes to matter.
    const Id leaves_per_block = 1 << std::clamp(tree.dims() - 6, 2, 30);
    const Index grain = block_size * std::clamp<Index>(queries.size() / (block_size * 256), 1, 32);
    std::optional<Mirror> mirror;
    if (queries.are_all_own() && Mirror::suits(tree)) mirror.emplace(tree.leaf_count());
    job.for_blocks(queries.size(), grain, [&](Index next, Index end) {
        QueryBlock block(tree);
        V visitor(block, arguments...);
        Walk walk(visitor, mirror ? &*mirror : nullptr, job);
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
