#pragma once

#include <cstdint>

#include "starfold/neighbors.hpp"

namespace starfold {

struct ApproximateOptions {
    SearchOptions search = {};
    /// The least share of the true neighbours to find. Raising it takes longer; 1 is exact.
    double recall = 0.95;
    std::uint64_t seed = 0;  ///< Chooses the rows on which the recall is measured.
};

struct ApproximateNeighbors {
    Neighbors neighbors;  ///< The distances are true ones, to the rows that were found.
    double recall = 1;    ///< As measured on the sample; 1 if the search was exact.
};

/// Nearly the k nearest other points of every point: for many rows of many columns, far sooner
/// than knn(). It measures its recall against exact queries from a random sample, and looks harder,
/// and at last exactly, until that is three standard errors above what was asked for.
/// @throws std::invalid_argument naming the bad value, for non-finite points or bad options.
/// @throws OutOfMemory if the answer would not fit.
template <class T>
STARFOLD_API ApproximateNeighbors approximate_knn(MatrixView<T> points, Index k,
                                                  const ApproximateOptions& = {},
                                                  const Execution& = {});

}  // namespace starfold
