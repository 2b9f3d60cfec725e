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

/// Walks a block through the tree, its home leaf first and then nearer children before farther.
template <class V>
void walk(QueryBlock& block, Id home, V& visitor, Job& job) {
    const KdTree& tree = block.tree();
    const bool prune = tree.method() != SearchMethod::brute;
    struct Pending {
        Id node;
        Mask lanes;
    } stack[32];
    int depth = 0;
    unsigned scans = 0;
    stack[depth++] = {0, block.active()};
    while (depth > 0) {
        auto [number, lanes] = stack[--depth];
        const KdTree::Node& node = tree.node(number);
        if (!(lanes &= block.active()) || !(lanes = visitor.enter(number, lanes))) continue;
        if (prune && !node.holds(home) && !(lanes = block.reaching(number, lanes))) continue;

        if (node.is_leaf() || node.is_pile) {
            const Id end = std::min(node.end_leaf, node.first_leaf + visitor.leaves_per_pile());
            for (Id leaf = node.first_leaf; leaf < end && (lanes &= block.active()); ++leaf) {
                for (const Hit& hit : block.scan(leaf, lanes)) visitor.take(leaf, hit);
                if (++scans % 256 == 0) job.checkpoint();
            }
        } else {
            const bool left_first = node.holds(home) ? tree.node(number + 1).holds(home)
                                                     : block.mean(node.axis) <= node.split;
            stack[depth++] = {left_first ? node.right : number + 1, lanes};
            stack[depth++] = {left_first ? number + 1 : node.right, lanes};
        }
    }
}

/// Searches from all queries in parallel, with one V(block, arguments...) a task.
template <class V, class... Arguments>
void search(const KdTree& tree, const Queries& queries, Job& job, Arguments&&... arguments) {
    // Queries far apart share few leaves, unless there are too many axes for boxes to matter.
    const Id leaves_per_block = 1 << std::clamp(tree.dims() - 6, 0, 30);
    const Index grain = block_size * std::clamp<Index>(queries.size() / (block_size * 256), 1, 32);
    job.for_blocks(queries.size(), grain, [&](Index next, Index end) {
        QueryBlock block(tree);
        V visitor(block, arguments...);
        while (next < end) {
            const Index first = next;
            Id numbers[block_size];
            do {
                numbers[next - first] = queries.number(next);
            } while (++next < std::min(end, first + block_size) &&
                     queries.home(next) - queries.home(first) < leaves_per_block);
            block.load(queries.points(), numbers, next - first);
            visitor.start();
            walk(block, queries.home((first + next) / 2), visitor, job);
            visitor.finish();
            job.checkpoint();
        }
    });
}

}  // namespace starfold
