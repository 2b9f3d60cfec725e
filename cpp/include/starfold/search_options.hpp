#pragma once

#include <vector>

namespace starfold {

enum class Metric {
    euclidean,
    manhattan,
    chebyshev,
    cosine,     ///< One minus the cosine of the angle between two rows.
    haversine,  ///< Angle between (latitude, longitude) pairs; all in radians.
    minkowski,  ///< The p-norm. Those above are quicker for a p of 1, 2 or infinity.
    squared_euclidean,
    correlation,  ///< One minus Pearson's coefficient of two rows.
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
    /// does not wrap. Not for angles, correlations or with a transform.
    std::vector<double> boxsize = {};
    SearchMethod method = SearchMethod::automatic;
    double p = 2;  ///< For Metric::minkowski; at least 1.
    /// What each row is multiplied by before it is measured: a factor for each column, or a square
    /// matrix M, row-major. Euclidean distances are then Mahalanobis's, for the precision M M'.
    std::vector<double> transform = {};

    /// Whether distances are the plain Euclidean ones between the rows.
    bool is_plain() const {
        return metric == Metric::euclidean && boxsize.empty() && transform.empty();
    }
};

}  // namespace starfold
