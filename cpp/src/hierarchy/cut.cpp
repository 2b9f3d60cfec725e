// Flat clusters from a hierarchy.
#include "cluster/hierarchy.hpp"

namespace starfold {
namespace {

/// Labels the groups that the merges for which made(i) holds would form.
template <class Made>
Array<Index> label_groups(VectorView<Merge> merges, const Made& made, Index min_size) {
    const Index rows = merges.size + 1;
    Array<Index> tops(2 * rows - 1);  // Each node's highest ancestor below the cut.
    tops.back() = tops.size() - 1;
    for (Index i = merges.size - 1; i >= 0; --i) {
        for (const Index child : {Index(merges[i].left), Index(merges[i].right)}) {
            tops[child] = made(i) ? tops[rows + i] : child;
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

}  // namespace

Array<Index> cut_at_height(VectorView<Merge> merges, double height, Index min_size,
                           const Execution& execution) {
    Job job(execution);
    require_at_least("the height of the cut", height, 0);
    check_hierarchy(merges, job, Heights::in_any_order);
    const Index rows = merges.size + 1;
    Array<char> formed(2 * rows - 1, true);
    for (Index i = 0; i < merges.size; ++i) {
        const Merge& merge = merges[i];
        formed[rows + i] = merge.height < height && formed[merge.left] && formed[merge.right];
    }
    return label_groups(merges, [&](Index i) { return formed[rows + i]; }, min_size);
}

Array<Index> cut_into(VectorView<Merge> merges, Index clusters, const Execution& execution) {
    Job job(execution);
    check_hierarchy(merges, job, Heights::in_any_order);
    require_clusters(clusters, merges.size + 1);
    return label_groups(merges, [&](Index i) { return i <= merges.size - clusters; }, 1);
}

}  // namespace starfold
