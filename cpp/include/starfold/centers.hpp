// What the methods that stand for each cluster by one centre share: starts, and placing new rows.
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
    /// If given, these take the place of seeding: the centres of one start, or of several in a row.
    MatrixView<double> centers = {};
    Index restarts = 1;  ///< The best of this many seeded starts is kept.
    std::uint64_t seed = 0;
};

/// The rows that would be the first centres (for k-means++, Arthur & Vassilvitskii 2007).
template <class T>
STARFOLD_API Array<Index> seed_rows(MatrixView<T> points, Index count, Seeding, std::uint64_t seed,
                                    VectorView<double> weights = {}, const Execution& = {});

/// Each row's nearest centre, exactly; of equally near ones, the first.
template <class T>
STARFOLD_API Array<Index> nearest_centers(MatrixView<T> points, MatrixView<double> centers,
                                          const Execution& = {});

struct Assignment {
    Array<Index> labels;
    double inertia = 0;  ///< The weighted sum of the rows' squared distances to their centres.
};

/// The same labels, with their inertia.
template <class T>
STARFOLD_API Assignment assign(MatrixView<T> points, MatrixView<double> centers,
                               VectorView<double> weights = {}, const Execution& = {});

/// The distance from each row to each centre: a row of the result for each row of `points`.
template <class T>
STARFOLD_API Array<T> center_distances(MatrixView<T> points, MatrixView<double> centers,
                                       const Execution& = {});

}  // namespace starfold
