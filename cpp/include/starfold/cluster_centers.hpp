#pragma once

#include "starfold/execution.hpp"
#include "starfold/search_options.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// The weighted mean of each cluster, one a row: on the sphere for the haversine metric, and
/// across the faces of a periodic box. Rows with a negative label are left out.
template <class T>
STARFOLD_API Array<double> centroids(MatrixView<T> points, VectorView<Index> labels,
                                     VectorView<double> weights, const SearchOptions& = {},
                                     const Execution& = {});

/// The row of each cluster with the least weighted sum of distances to the others.
/// Takes time quadratic in the size of a cluster.
template <class T>
STARFOLD_API Array<Index> medoids(MatrixView<T> points, VectorView<Index> labels,
                                  VectorView<double> weights, const SearchOptions& = {},
                                  const Execution& = {});

}  // namespace starfold
