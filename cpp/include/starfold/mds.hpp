#pragma once

#include <cstdint>

#include "starfold/execution.hpp"
#include "starfold/search_options.hpp"
#include "starfold/views.hpp"

namespace starfold {

struct MdsOptions {
    Index components = 2;
    /// Whether distances on the map are to match the dissimilarities, or only their order.
    bool metric = true;
    Index max_steps = 300;
    /// Stop once a step lowers the stress by less than this times the sum of squared distances.
    double tolerance = 1e-6;
    Index starts = 1;               ///< The best is kept.
    bool classical_start = true;    ///< Whether the first is classical scaling; others are random.
    MatrixView<double> start = {};  ///< If given, the only start, and it sets `components`.
    std::uint64_t seed = 0;
    SearchOptions search = {};
};

struct MdsResult {
    Index components = 0;
    Array<double> positions;  ///< Row-major.
    /// The sum, over pairs, of the squared difference between distance and disparity.
    double stress = 0;
    /// Kruskal's Stress-1: the root of its ratio to the sum of squared distances.
    double normalized_stress = 0;
    Index steps = 0;
    /// Of a non-metric fit: pairs of a dissimilarity and its disparity, which is the distance that
    /// stands for it. They ascend.
    Array<double> curve;
};

/// A map whose distances match the dissimilarities, by SMACOF (de Leeuw 1977). Identical rows
/// share a position. Time and memory grow as the square of the rows.
/// @throws std::invalid_argument naming the option, its value and the valid range.
/// @throws OutOfMemory if the pairs would not fit.
template <class T>
STARFOLD_API MdsResult mds(MatrixView<T> points, const MdsOptions& = {}, const Execution& = {});
/// The matrix must be dense and symmetric.
template <class T>
STARFOLD_API MdsResult mds(DistanceMatrix<T> dissimilarities, const MdsOptions& = {},
                           const Execution& = {});

/// What placing new rows needs of a fit.
struct MdsMap {
    MatrixView<double> positions;
    MatrixView<double> curve = {};  ///< Two columns; empty for a metric fit.
    SearchOptions search = {};
};

/// Row-major positions for new rows. Each has the least stress against the fitted map that is to
/// be had near its nearest fitted row: within twice their disparity.
template <class Fitted, class T>
STARFOLD_API Array<double> mds_transform(const MdsMap& map, MatrixView<Fitted> fitted,
                                         MatrixView<T> queries, const Execution& = {});
/// The same from dissimilarities to the fitted rows.
template <class Fitted, class T>
STARFOLD_API Array<double> mds_transform(const MdsMap& map, DistanceMatrix<Fitted> fitted,
                                         DistanceMatrix<T> queries, const Execution& = {});

/// The distances between all pairs of points, as a square matrix.
template <class T>
STARFOLD_API Array<double> dissimilarity_matrix(MatrixView<T> points, const SearchOptions& = {},
                                                const Execution& = {});

}  // namespace starfold
