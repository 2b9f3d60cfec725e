#pragma once

#include "starfold/neighbors.hpp"

namespace starfold {

struct DbscanOptions {
    double eps = 0.5;  ///< Neighbourhood radius, inclusive, in the units of the points.
    /// Total weight within eps, the point's own included, that makes a point a core point.
    Index min_samples = 5;
    VectorView<double> weights = {};  ///< One a row; empty means 1 each.
    SearchOptions search = {};
};

struct DbscanResult {
    Array<Index> labels;     ///< Clusters in the order of their first core rows; -1 is noise.
    Array<Index> core_rows;  ///< Ascending.
};

/// Density clusters in memory linear in the rows, whatever eps is (Ester et al. 1996).
/// A border point joins its nearest core point, so the row order does not matter.
/// @throws std::invalid_argument naming the option, its value and the valid range.
template <class T>
STARFOLD_API DbscanResult dbscan(MatrixView<T> points, const DbscanOptions& = {},
                                 const Execution& = {});
template <class T>
STARFOLD_API DbscanResult dbscan(DistanceMatrix<T> distances, const DbscanOptions& = {},
                                 const Execution& = {});

/// The label of each query's nearest core point within eps, or -1.
/// `cores` holds the fit's core points, and `core_labels` their labels.
template <class T>
STARFOLD_API Array<Index> dbscan_predict(const NeighborIndex& cores, VectorView<Index> core_labels,
                                         MatrixView<T> queries, double eps, const Execution& = {});

/// The same from distances to all fitted rows; `core_labels` is -1 for rows that are not core.
template <class T>
STARFOLD_API Array<Index> dbscan_predict(DistanceMatrix<T> distances, VectorView<Index> core_labels,
                                         double eps, const Execution& = {});

}  // namespace starfold
