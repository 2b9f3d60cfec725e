#pragma once

#include <cstdint>

#include "starfold/execution.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// How rows are picked to be the first centres.
enum class Seeding {
    kmeans_plus_plus,  ///< Each the best of a few draws by squared distance from the earlier ones.
    random,            ///< Distinct rows, drawn by weight.
};

/// Where a method that moves centres starts from.
struct StartOptions {
    Seeding seeding = Seeding::kmeans_plus_plus;
    MatrixView<double> centers = {};  ///< If given, the one start; the rest is then not used.
    Index restarts = 1;               ///< The best of this many starts is kept.
    std::uint64_t seed = 0;
};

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
    Index steps = 0;
};

/// Lloyd's k-means. A cluster that empties takes the row farthest from its own centre.
/// @throws std::invalid_argument naming the option, its value and the valid range.
template <class T>
STARFOLD_API KMeansResult kmeans(MatrixView<T> points, const KMeansOptions& = {},
                                 const Execution& = {});

/// The rows that would be the first centres (for k-means++, Arthur & Vassilvitskii 2007).
template <class T>
STARFOLD_API Array<Index> seed_rows(MatrixView<T> points, Index count, Seeding, std::uint64_t seed,
                                    VectorView<double> weights = {}, const Execution& = {});

}  // namespace starfold
