#pragma once

#include <vector>

namespace starfold {

enum class Metric {
    euclidean,
    manhattan,
    chebyshev,
    cosine,     ///< One minus the cosine of the angle between two rows.
    haversine,  ///< Angle between (latitude, longitude) pairs; all in radians.
};

/// How neighbours are found. Every choice gives the same answer.
enum class SearchMethod {
    automatic,
    kd_tree,  ///< Skips the tiles that are out of reach.
    brute,    ///< Measures every tile.
};

/// What "near" means, for every method that is built on neighbours.
struct SearchOptions {
    Metric metric = Metric::euclidean;
    /// Side lengths of a periodic box: one for all columns, or one each, with 0 for a column that
    /// does not wrap. For the Euclidean, Manhattan and Chebyshev metrics.
    std::vector<double> boxsize = {};
    SearchMethod method = SearchMethod::automatic;
};

}  // namespace starfold
