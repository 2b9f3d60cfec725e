#pragma once

#include "starfold/execution.hpp"
#include "starfold/search_options.hpp"
#include "starfold/views.hpp"

namespace starfold {

struct ScalingOptions {
    Index n_components = 2;  ///< There are never more than reference objects.
    /// Decompose the whole matrix, in cubic time, rather than iterate. The result is the same.
    bool dense = false;
    double tolerance = 0;    ///< As in LanczosOptions.
    Index max_restarts = 0;  ///< As in LanczosOptions.
};

/// What places an object from its distances d to the reference objects (Gower 1968): coordinate c
/// is unit * sum_j axes(c, j) * (d_j / unit)^2 - offsets[c].
struct ScalingView {
    double unit = 1;
    MatrixView<double> axes;
    VectorView<double> offsets;
};

struct Scaling {
    Array<double> embedding;  ///< Row-major, with a mean of zero.
    /// Of the doubly centred squares, largest first. The coordinate of one that is negative, or
    /// zero to rounding, is zero for every object.
    Array<double> eigenvalues;
    bool converged = true;

    double unit = 1;
    Array<double> axes, offsets;

    ScalingView view() const {
        const Index count = offsets.size();
        return {unit, {axes.data(), count, static_cast<Index>(axes.size()) / count}, offsets};
    }
};

/// Positions whose inner products best match those that the distances imply (Torgerson 1952).
/// The matrix must be dense, finite and symmetric, and its diagonal is read like any other cell.
/// @throws std::invalid_argument naming the bad option or value.
template <class T>
STARFOLD_API Scaling classical_mds(DistanceMatrix<T> distances, const ScalingOptions& = {},
                                   const Execution& = {});

/// The positions of new objects, from their dense distances to the fitted ones.
template <class T>
STARFOLD_API Array<double> classical_mds_transform(const ScalingView&, DistanceMatrix<T> distances,
                                                   const Execution& = {});

/// The same two steps for points. Under the Euclidean metric with no box, they take linear memory:
/// the axes are then the principal ones, and multiply a point's offset from the first fitted one.
/// @throws OutOfMemory if the distances under another metric would not fit.
template <class T>
STARFOLD_API Scaling classical_mds(MatrixView<T> points, const SearchOptions& = {},
                                   const ScalingOptions& = {}, const Execution& = {});
template <class Fitted, class T>
STARFOLD_API Array<double> classical_mds_transform(const ScalingView&, MatrixView<Fitted> fitted,
                                                   MatrixView<T> queries, const SearchOptions& = {},
                                                   const Execution& = {});

}  // namespace starfold
