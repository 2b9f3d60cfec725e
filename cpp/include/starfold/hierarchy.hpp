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

/// The single-linkage hierarchy of a spanning tree, lowest merge first.
STARFOLD_API Array<Merge> single_linkage(const SpanningTree&, const Execution& = {});

/// Labels for the groups that form below `height`, in the order of their first rows. Groups of
/// fewer than `min_size` rows get -1.
/// @throws std::invalid_argument if `merges` is not a hierarchy.
STARFOLD_API Array<Index> cut_at_height(VectorView<Merge> merges, double height, Index min_size = 1,
                                        const Execution& = {});

}  // namespace starfold
