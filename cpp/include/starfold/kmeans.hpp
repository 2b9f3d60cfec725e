#pragma once

#include "starfold/centers.hpp"

namespace starfold {

struct KMeansOptions {
    Index clusters = 8;
    StartOptions start = {};
    Index max_steps = 300;
    /// Stop once the centres' squared moves add up to less than this times the columns' mean
    /// variance. With 0, stop only when no row changes its cluster.
    double tolerance = 1e-4;
    VectorView<double> weights = {};  ///< One a row; empty means 1 each.
};

struct KMeansResult {
    Array<double> centers;  ///< One a row.
    Array<Index> labels;    ///< Each row's nearest centre; of equally near ones, the first.
    double inertia = 0;     ///< The weighted sum of squared distances to those centres.
    Array<double> sizes;    ///< The total weight of each cluster.
    Index steps = 0;
};

/// Lloyd's k-means. A cluster that empties takes the row farthest from its own centre.
/// @throws std::invalid_argument naming the option, its value and the valid range.
template <class T>
STARFOLD_API KMeansResult kmeans(MatrixView<T> points, const KMeansOptions& = {},
                                 const Execution& = {});

}  // namespace starfold
