#include "cluster/hierarchy.hpp"

#include "base/union_find.hpp"

namespace starfold {
namespace {

template <class EdgeAt>
Array<Merge> merge_each(Index count, const EdgeAt& edge_at, Job& job) {
    const Index rows = count + 1;
    struct Group {
        std::uint32_t node, size;
    };
    Array<Group> groups(rows);  // By root.
    job.for_each(rows, light_grain,
                 [&](Index i) { groups[i] = {static_cast<std::uint32_t>(i), 1}; });
    UnionFind sets(rows, job);
    Array<Merge> merges = job.filled<Merge>(count);
    for (Index i = 0; i < count; ++i) {
        checkpoint_at(i, job);
        // Edges sorted by weight jump all over the rows, so fetch theirs well ahead.
        const Edge edge = edge_at(i), later = edge_at(std::min(i + 16, count - 1));
        for (const Id row : {later.a, later.b}) {
            sets.prefetch(row);
            __builtin_prefetch(&groups[row]);
        }
        const Id a = sets.find(edge.a), b = sets.find(edge.b);
        require(a != b, "the edges contain a cycle");
        const Group first = groups[a], second = groups[b];
        const Id root = first.size >= second.size ? a : b;
        sets.attach(a ^ b ^ root, root);
        groups[root] = {static_cast<std::uint32_t>(rows + i), first.size + second.size};
        merges[i] = {static_cast<double>(std::min(first.node, second.node)),
                     static_cast<double>(std::max(first.node, second.node)), edge.weight,
                     static_cast<double>(first.size + second.size)};
    }
    return merges;
}

}  // namespace

Array<Merge> merge_along(const Array<Edge>& edges, Job& job) {
    return merge_each(edges.size(), [&](Index i) { return edges[i]; }, job);
}

Array<Merge> single_linkage(const SpanningTree& tree, const Execution& execution) {
    Job job(execution);
    job.stage("Hierarchy");
    const Index count = tree.weights.size(), rows = count + 1;
    require_rows(rows);
    require_size("edges", tree.edges.size(), 2 * count);
    job.for_each(2 * count, 4 * light_grain, [&](Index i) {
        require(tree.edges[i] >= 0 && tree.edges[i] < rows, "an edge names a row out of range");
    });
    const auto edge_at = [&](Index i) {
        return Edge{tree.weights[i], Id(tree.edges[2 * i]), Id(tree.edges[2 * i + 1])};
    };
    return merge_each(count, edge_at, job);
}

void check_hierarchy(VectorView<Merge> merges, Job& job, Heights heights) {
    const Index rows = merges.size + 1;
    require_rows(rows);
    Array<char> merged(2 * rows - 2, false);
    for (Index i = 0; i < merges.size; ++i) {
        checkpoint_at(i, job);
        const Merge& merge = merges[i];
        bool valid =
            merge.height >= (i > 0 && heights == Heights::ascending ? merges[i - 1].height : 0);
        double size = 0;
        for (const double child : {merge.left, merge.right}) {
            valid = valid && child >= 0 && child < rows + i;
            if (!valid) break;
            const auto node = static_cast<Index>(child);
            valid = !std::exchange(merged[node], true);
            size += node < rows ? 1 : merges[node - rows].size;
        }
        require(valid && size == merge.size, "merge ", i, " of the hierarchy is not valid");
    }
}

void require_clusters(Index clusters, Index rows) {
    require(clusters >= 1 && clusters <= rows, "n_clusters must be from 1 to the number of rows ",
            "(n_samples=", rows, "), but is ", clusters);
}

}  // namespace starfold
