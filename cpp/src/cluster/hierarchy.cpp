#include "cluster/hierarchy.hpp"

#include "base/union_find.hpp"

namespace starfold {

Array<Merge> single_linkage(const SpanningTree& tree, const Execution& execution) {
    Job job(execution);
    job.stage("Hierarchy");
    const Index count = tree.weights.size(), rows = count + 1;
    require_rows(rows);
    require_size("edges", tree.edges.size(), 2 * count);
    job.for_each(2 * count, 4 * light_grain, [&](Index i) {
        require(tree.edges[i] >= 0 && tree.edges[i] < rows, "an edge names a row out of range");
    });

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
        for (const Index end : {0, 1}) {
            const Index later = tree.edges[2 * std::min(i + 16, count - 1) + end];
            sets.prefetch(later);
            __builtin_prefetch(&groups[later]);
        }
        const Id a = sets.find(tree.edges[2 * i]), b = sets.find(tree.edges[2 * i + 1]);
        require(a != b, "the edges contain a cycle");
        const Group first = groups[a], second = groups[b];
        const Id root = first.size >= second.size ? a : b;
        sets.attach(a ^ b ^ root, root);
        groups[root] = {static_cast<std::uint32_t>(rows + i), first.size + second.size};
        merges[i] = {static_cast<double>(std::min(first.node, second.node)),
                     static_cast<double>(std::max(first.node, second.node)), tree.weights[i],
                     static_cast<double>(first.size + second.size)};
    }
    return merges;
}

void check_hierarchy(VectorView<Merge> merges, Job& job) {
    const Index rows = merges.size + 1;
    require_rows(rows);
    Array<char> merged(2 * rows - 2, false);
    for (Index i = 0; i < merges.size; ++i) {
        checkpoint_at(i, job);
        const Merge& merge = merges[i];
        bool valid = merge.height >= (i > 0 ? merges[i - 1].height : 0);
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

Array<Index> cut_at_height(VectorView<Merge> merges, double height, Index min_size,
                           const Execution& execution) {
    Job job(execution);
    require_at_least("the height of the cut", height, 0);
    check_hierarchy(merges, job);
    const Index rows = merges.size + 1;
    Array<Index> tops(2 * rows - 1);  // Each node's highest ancestor below the cut.
    tops.back() = tops.size() - 1;
    for (Index i = merges.size - 1; i >= 0; --i) {
        for (const Index child : {Index(merges[i].left), Index(merges[i].right)}) {
            tops[child] = merges[i].height < height ? tops[rows + i] : child;
        }
    }
    Array<Index> labels(rows), label_of_top(tops.size(), -1);
    for (Index row = 0, next = 0; row < rows; ++row) {
        const Index top = tops[row];
        const double size = top < rows ? 1 : merges[top - rows].size;
        if (size >= min_size && label_of_top[top] < 0) label_of_top[top] = next++;
        labels[row] = label_of_top[top];
    }
    return labels;
}

}  // namespace starfold
