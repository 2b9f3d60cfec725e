#include "cluster/condense.hpp"

#include <array>

#include "starfold/hdbscan.hpp"

namespace starfold {

CondensedTree condense(VectorView<Merge> merges, Index min_cluster_size, Job& job) {
    require_at_least("min_cluster_size", min_cluster_size, 2);
    require(merges.size >= 1, "HDBSCAN needs more than one row, but n_samples=1");
    job.stage("Condensing");
    const Index rows = merges.size + 1;
    constexpr Index ahead = 24;  // Merges of like height name rows from all over, so prefetch.
    const auto children = [&](Index i) {
        return std::array{static_cast<Index>(merges[i].left), static_cast<Index>(merges[i].right)};
    };

    // Upwards: the large groups, counted up to two, that each merge and its equals bring together.
    constexpr signed char small = -1;
    Array<signed char> branches = job.filled(2 * rows - 1, small);
    for (Index i = 0; i < merges.size; ++i) {
        checkpoint_at(i, job);
        for (const Index child : children(std::min(i + ahead, merges.size - 1))) {
            __builtin_prefetch(&branches[child]);
        }
        int count = 0;
        for (const Index child : children(i)) {
            if (branches[child] == small) continue;
            count += merges[child - rows].height == merges[i].height ? branches[child] : 1;
        }
        branches[rows + i] = merges[i].size < min_cluster_size ? small : std::min(count, 2);
    }

    // Downwards: each node is either part of a cluster still, or has left one at some merge.
    constexpr Id inside = -1;
    CondensedTree tree{{}, job.filled<CondensedTree::Exit>(2 * rows - 1)};
    const auto add_cluster = [&](Id parent, double size, double birth) {
        const auto count = static_cast<Id>(size);
        tree.clusters.push_back({parent, count, count, birth, birth, birth, 0});
        return static_cast<Id>(tree.clusters.size() - 1);
    };
    tree.exits.back() = {add_cluster(0, rows, infinity), inside};
    for (Index i = merges.size - 1; i >= 0; --i) {
        checkpoint_at(i, job);
        for (const Index child : children(std::max<Index>(i - ahead, 0))) {
            __builtin_prefetch(&branches[child]);
            __builtin_prefetch(&tree.exits[child], 1);
        }
        const CondensedTree::Exit place = tree.exits[rows + i];
        if (place.merge != inside) {
            for (const Index child : children(i)) tree.exits[child] = place;
            continue;
        }
        const double height = merges[i].height;
        if (auto& cluster = tree.clusters[place.cluster]; height < cluster.death) {
            cluster.last_size = static_cast<Id>(merges[i].size);
            cluster.death = height;
            if (height > 0) {
                cluster.mass += merges[i].size * (1 / height - 1 / cluster.peak);
                cluster.peak = height;
            }
        }
        for (const Index child : children(i)) {
            if (branches[child] == small) {
                tree.exits[child] = {place.cluster, static_cast<Id>(i)};
            } else if (merges[child - rows].height == height) {
                branches[child] = branches[rows + i];
                tree.exits[child] = place;
            } else if (branches[rows + i] == 2) {
                tree.exits[child] = {add_cluster(place.cluster, merges[child - rows].size, height),
                                     inside};
            } else {
                tree.exits[child] = place;
            }
        }
    }
    return tree;
}

Array<CondensedEdge> condensed_tree(VectorView<Merge> merges, Index min_cluster_size,
                                    const Execution& execution) {
    Job job(execution);
    check_hierarchy(merges, job);
    const CondensedTree tree = condense(merges, min_cluster_size, job);
    const Index rows = merges.size + 1, clusters = tree.clusters.size();
    Array<CondensedEdge> edges(rows + clusters - 1);
    job.for_each(rows, light_grain, [&](Index row) {
        const CondensedTree::Exit exit = tree.exits[row];
        edges[row] = {rows + exit.cluster, row, 1 / merges[exit.merge].height, 1};
    });
    for (Index i = 1; i < clusters; ++i) {
        const auto& cluster = tree.clusters[i];
        edges[rows + i - 1] = {rows + cluster.parent, rows + i, 1 / cluster.birth, cluster.size};
    }
    return edges;
}

}  // namespace starfold
