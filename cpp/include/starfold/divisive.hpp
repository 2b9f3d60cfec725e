#pragma once

#include <cstdint>

#include "starfold/hierarchy.hpp"

namespace starfold {

struct DivisiveOptions {
    Index restarts = 3;  ///< Each split is the best of this many starts of 2-means.
    std::uint64_t seed = 0;
};

/// The top of a divisive hierarchy. With k clusters, nodes below k - 1 are splits, each before its
/// children, and node k - 1 + i is cluster i.
struct DivisiveClusters {
    Array<Index> labels;    ///< In the order of the clusters' first rows.
    Array<Index> children;  ///< Two nodes a split.
    /// For each split a point p, a normal n and a level t: 2 columns + 1 values. A row x goes to
    /// the second child if (x - p).n > t.
    Array<double> planes;
};

/// The hierarchy that comes of bisecting the rows by 2-means until each is alone.
///
/// A split's height is Ward's distance between its halves, or the height of the split above it if
/// that is less. So heights ascend, and the splits that remove the most variance come last.
/// @throws std::invalid_argument naming the bad value or option.
template <class T>
STARFOLD_API Array<Merge> divisive_linkage(MatrixView<T> points, const DivisiveOptions& = {},
                                           const Execution& = {});

/// What cut_into() makes of that hierarchy, at the cost of its top alone.
template <class T>
STARFOLD_API DivisiveClusters divisive_clusters(MatrixView<T> points, Index clusters,
                                                const DivisiveOptions& = {}, const Execution& = {});

/// The cluster that each row reaches by going down the splits.
/// @throws std::invalid_argument if the splits are not those of a DivisiveClusters.
template <class T>
STARFOLD_API Array<Index> divisive_predict(MatrixView<T> queries, VectorView<Index> children,
                                           VectorView<double> planes, const Execution& = {});

}  // namespace starfold
