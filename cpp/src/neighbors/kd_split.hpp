#pragma once

#include "neighbors/kd_tree.hpp"

namespace starfold {

/// Up to a vector of a point's coordinates, and zeros after them.
template <class T>
simd::Doubles load_axes(const T* first, int count) {
    return count == simd::lanes<double> ? simd::load_widened(first)
                                        : simd::load_first(first, count);
}

/// Shapes a kd-tree: halves the points at the median of their most varied axis until leaves
/// remain. Fills in the nodes' leaves, children and axes, and the row at each position.
void split_into_leaves(const Rows& points, Array<KdTree::Node>& nodes, Array<Id>& rows, Job& job,
                       Cuts = Cuts::along_axes);

}  // namespace starfold
