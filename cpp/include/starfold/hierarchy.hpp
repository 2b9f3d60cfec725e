#pragma once

#include "starfold/spanning_tree.hpp"

namespace starfold {

/// One step of a hierarchy, laid out as a row of SciPy's linkage matrix. With n rows, nodes below
/// n are the rows, and node n + i is merge i.
struct Merge {
    double left;
    double right;
    double height;
    double size;
};

/// The single-linkage hierarchy of a spanning tree: a merge for each edge, in their order.
STARFOLD_API Array<Merge> single_linkage(const SpanningTree&, const Execution& = {});

/// Labels for the groups that form below `height`, in the order of their first rows. Groups of
/// fewer than `min_size` rows get -1. Where heights do not ascend, a group forms only if all the
/// merges within it are below `height`.
/// @throws std::invalid_argument if `merges` is not a hierarchy.
STARFOLD_API Array<Index> cut_at_height(VectorView<Merge> merges, double height, Index min_size = 1,
                                        const Execution& = {});

/// Labels for the groups that are left before the last `clusters` - 1 merges, in the order of their
/// first rows.
STARFOLD_API Array<Index> cut_into(VectorView<Merge> merges, Index clusters, const Execution& = {});

}  // namespace starfold
