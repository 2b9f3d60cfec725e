#pragma once

#include "starfold/centers.hpp"

namespace starfold {

struct FuzzyOptions {
    Index clusters = 8;
    /// The exponent m, above 1 and up to 100. Raising it shares each row more evenly.
    double fuzzifier = 2;
    /// Every second start is from random rows.
    StartOptions start = {Seeding::kmeans_plus_plus, {}, 2};
    Index max_steps = 300;
    /// Stop once the centres' squared moves add up to less than this times the columns' mean
    /// variance.
    double tolerance = 1e-8;
    VectorView<double> weights = {};  ///< One a row; empty means 1 each.
};

struct FuzzyResult {
    Array<double> centers;  ///< One a row.
    double objective = 0;   ///< The weighted sum of membership^m times squared distance.
    /// The mean sum of a row's squared memberships: from 1 / clusters, up to 1 if they are crisp.
    double partition_coefficient = 0;
    Index steps = 0;
};

/// Fuzzy c-means (Bezdek 1981), in memory that does not grow with the rows.
/// @throws std::invalid_argument naming the option, its value and the valid range.
template <class T>
STARFOLD_API FuzzyResult fuzzy_cmeans(MatrixView<T> points, const FuzzyOptions& = {},
                                      const Execution& = {});

/// Each row's membership of each cluster: a row of the result, which adds up to 1, for each.
template <class T>
STARFOLD_API Array<double> fuzzy_memberships(MatrixView<T> points, MatrixView<double> centers,
                                             double fuzzifier = 2, const Execution& = {});

}  // namespace starfold
