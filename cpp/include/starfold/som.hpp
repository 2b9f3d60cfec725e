// Self-organizing maps. In all of these, NaN marks a missing cell. `errors` is empty, or has each
// cell's positive standard deviation, by which its difference from a node is divided.
#pragma once

#include <cstdint>

#include "starfold/execution.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// Node (row, column) has the number row * columns + column. Adjacent nodes are 1 apart.
struct SomGrid {
    Index rows = 10;
    Index columns = 10;
    bool hexagonal = false;  ///< Odd rows lie half a step to the right, and rows closer together.
    bool toroidal = false;   ///< Opposite edges join. If hexagonal, the rows must be even.
};

struct SomOptions {
    SomGrid grid = {};
    Index epochs = 40;
    /// The width of the Gaussian neighbourhood in the first epoch; 0 is a quarter of the long side.
    double first_sigma = 0;
    /// And in the last. Raising it gives a smoother map that fits the rows less closely. 0 is 0.25,
    /// but for a single row or column of nodes, which then ends as that many plain clusters.
    double last_sigma = 0;
    bool random_start = false;        ///< From random rows, not from the first principal axes.
    MatrixView<double> centers = {};  ///< If given, the start.
    std::uint64_t seed = 0;
    VectorView<double> weights = {};  ///< One a row; empty means 1 each.
};

/// Trains a map in batches (Kohonen 2013), and returns its prototypes: one node a row.
/// @throws std::invalid_argument naming the option, its value and the valid range.
template <class T>
STARFOLD_API Array<double> self_organizing_map(MatrixView<T> points, MatrixView<T> errors = {},
                                               const SomOptions& = {}, const Execution& = {});

/// Each row's nearest node, or -1 if nothing is known of it.
template <class T>
STARFOLD_API Array<Index> winning_nodes(MatrixView<T> points, MatrixView<T> errors,
                                        MatrixView<double> prototypes, const Execution& = {});

/// Weighted means over the rows that have a winning node.
struct SomQuality {
    double quantization_error = 0;  ///< The distance to it.
    double topographic_error = 0;   ///< Whether the second-nearest node does not touch it.
};

template <class T>
STARFOLD_API SomQuality som_quality(MatrixView<T> points, MatrixView<T> errors,
                                    MatrixView<double> prototypes, const SomGrid&,
                                    VectorView<double> weights = {}, const Execution& = {});

/// Each prototype's mean distance from those of the nodes that touch it.
STARFOLD_API Array<double> u_matrix(MatrixView<double> prototypes, const SomGrid&,
                                    const Execution& = {});

/// Each node's x and y in the plane.
STARFOLD_API Array<double> node_positions(const SomGrid&, const Execution& = {});

}  // namespace starfold
