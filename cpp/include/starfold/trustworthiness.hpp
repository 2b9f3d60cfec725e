#pragma once

#include <cstdint>

#include "starfold/neighbors.hpp"

namespace starfold {

struct TrustworthinessOptions {
    Index neighbors = 5;  ///< Below half the rows. Raising it judges larger structures.
    /// Judge only this many random rows, each still ranked against all; 0 means every row.
    Index sample = 0;
    std::uint64_t seed = 0;
    SearchOptions search = {};  ///< For the points; distances on the map are Euclidean.
};

/// How far the neighbours on a map are also neighbours in the data, from 0 to 1 (Venna & Kaski
/// 2001). It takes time as the judged rows times all rows, and memory linear in the rows.
/// Equally distant rows rank in row order.
/// @throws std::invalid_argument naming the option, its value and the valid range.
template <class T>
STARFOLD_API double trustworthiness(MatrixView<T> points, MatrixView<double> map,
                                    const TrustworthinessOptions& = {}, const Execution& = {});
/// The matrix must be dense.
template <class T>
STARFOLD_API double trustworthiness(DistanceMatrix<T> distances, MatrixView<double> map,
                                    const TrustworthinessOptions& = {}, const Execution& = {});

}  // namespace starfold
