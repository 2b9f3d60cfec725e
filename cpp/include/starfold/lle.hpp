#pragma once

#include <cstdint>

#include "starfold/neighborhood.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {

/// What a map must keep of each row's neighbourhood.
enum class LleMethod {
    standard,  ///< The weights that rebuild the row from its neighbours (Roweis & Saul 2000).
    modified,  ///< Several such sets of weights (Zhang & Wang 2007).
    /// The neighbours' coordinates in their tangent plane, up to an affine map (Zhang & Zha 2004).
    ltsa,
    /// No quadratic or higher term over the tangent plane (Donoho & Grimes 2003). As in
    /// scikit-learn all those terms count alike, which gives the same matrix as ltsa.
    hessian,
};

struct LleOptions {
    Index n_components = 2;                 ///< At most the columns.
    NeighborhoodOptions neighborhood = {};  ///< The metric must be Euclidean, with no box.
    LleMethod method = LleMethod::standard;
    /// The ridge on a neighbourhood's scatter, as a share of its trace. Raising it evens out the
    /// weights. The modified method always fits with 1e-3.
    double regularization = 1e-3;
    /// The modified method takes weights whose sum is below this as summing to zero.
    double modified_tolerance = 1e-12;
    double tolerance = 1e-6;  ///< Of the eigenvectors' relative residuals; 0 is rounding.
    Index max_restarts = 100;
    std::uint64_t seed = 0;  ///< Of the eigensolver's start.
};

struct LleResult {
    /// Row-major. Over the distinct rows, the columns are orthonormal and sum to zero; those that
    /// too few distinct rows cannot fill are zero.
    Array<double> embedding;
    double reconstruction_error = 0;  ///< The sum of the columns' eigenvalues.
    Array<Index> distinct_rows;       ///< The first of each set of identical rows.
    Array<Index> component_sizes;     ///< Of the neighbour graph before bridging, largest first.
};

/// A map that keeps the linear relations among neighbours.
///
/// Rows that the neighbourhoods would leave free to move at no cost are first tied to the rest.
/// @throws std::invalid_argument naming the bad value, or if the eigensolver does not converge.
/// @throws OutOfMemory if the factor of the alignment matrix would not fit.
template <class T>
STARFOLD_API LleResult locally_linear_embedding(MatrixView<T> rows, const LleOptions& = {},
                                                const Execution& = {});

/// A fitted map, borrowed.
template <class T>
struct LleModel {
    MatrixView<T> points;          ///< The distinct rows.
    const NeighborIndex& index;    ///< Of the points.
    MatrixView<double> positions;  ///< Of the points.
    Index n_neighbors = 5;
    double regularization = 1e-3;
};

/// Places each row by the weights that rebuild it from its nearest points. A row that is one of the
/// points gets that point's position. Row-major.
template <class T, class Fitted>
STARFOLD_API Array<double> lle_transform(MatrixView<T> rows, const LleModel<Fitted>&,
                                         const Execution& = {});

}  // namespace starfold
