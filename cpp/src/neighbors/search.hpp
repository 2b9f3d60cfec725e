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

    void from(Id home) {
        Id siblings[max_depth], node = 0;
        int depth = 0;
        while (!is_bottom(node)) {
            const Id left = node + 1, right = tree_.node(node).right;
            node = tree_.node(left).holds(home) ? left : right;
            siblings[depth++] = left ^ right ^ node;
        }
        descend(node, visitor_.enter(node, block_.active()));
        scan_until(0);
        while (depth > 0 && block_.active()) {
            const Id sibling = siblings[--depth];
            descend(sibling, interested(sibling, block_.active()));
            scan_until(0);
        }
    }

private:
    static constexpr int max_depth = 32, queue_size = 4;

    bool is_bottom(Id node) const { return tree_.node(node).is_leaf() || tree_.node(node).is_pile; }

    Mask interested(Id node, Mask lanes) {
        lanes = visitor_.enter(node, lanes);
        if (tree_.method() == SearchMethod::brute || !lanes) return lanes;
        return lanes & block_.reaching(node);
    }

    /// Depth first, nearer child first. Both children are tested at once and pushed without a
    /// branch, as whether a box is in reach cannot be predicted.
    void descend(Id top, Mask top_lanes) {
        std::pair<Id, Mask> stack[max_depth];
        int depth = 0;
        const auto push = [&](Id node, Mask lanes) {
            stack[depth] = {node, lanes};
            depth += lanes != 0;
        };
        for (push(top, top_lanes); depth > 0;) {
            const auto [number, waiting] = stack[--depth];
            const Mask lanes = waiting & block_.active();
            const KdTree::Node& node = tree_.node(number);
            if (is_bottom(number)) {
                simd::prefetch(tree_.tiles().tile(node.first_leaf), leaf_size * (tree_.dims() + 1));
                queue_[queued_++ % queue_size] = {number, lanes};
                scan_until(queue_size - 2);
                continue;
            }
            const Id sides[2] = {number + 1, node.right};
            for (const Id side : sides) tree_.prefetch_children(side);
            const Mask reaching[2] = {interested(sides[0], lanes), interested(sides[1], lanes)};
            const int nearer = block_.mean(node.axis) > node.split;
            push(sides[1 - nearer], reaching[1 - nearer]);
            push(sides[nearer], reaching[nearer]);
        }
    }

    /// Leaves wait in a short queue while their tiles arrive from memory.
    void scan_until(unsigned waiting) {
        while (queued_ - scanned_ > waiting) {
            const auto [number, lanes] = queue_[scanned_++ % queue_size];
            scan(tree_.node(number), lanes);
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
    std::pair<Id, Mask> queue_[queue_size];
    unsigned queued_ = 0, scanned_ = 0, scans_ = 0;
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
