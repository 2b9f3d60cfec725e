#pragma once

#include <cstdint>
#include <optional>

#include "starfold/map_input.hpp"

namespace starfold {

/// Two points of a map that are d apart have the similarity 1 / (1 + a d^2b).
struct UmapCurve {
    double a = 1.577, b = 0.895;  ///< As for a min_dist of 0.1 and a spread of 1.
};

/// The least-squares fit to a similarity of 1 up to `min_dist`, which then falls by a factor of e
/// in each `spread`. Raising min_dist loosens clumps; raising both enlarges the map.
STARFOLD_API UmapCurve umap_curve(double min_dist, double spread, const Execution& = {});

/// How distances to neighbours become memberships, from 0 to 1.
struct UmapMemberships {
    /// The row itself included. Raising it favours large structure over fine.
    Index n_neighbors = 15;
    double local_connectivity = 1;  ///< The nearest neighbours whose membership is 1.
};

struct UmapDescent {
    /// By default 500 up to 10,000 distinct rows, and 200 above. With 0 the map is its start.
    std::optional<Index> n_epochs = {};
    double learning_rate = 1;        ///< Twice the length of the first steps.
    double repulsion_strength = 1;   ///< Raising it opens clumps.
    Index negative_sample_rate = 5;  ///< Rows that repel, for each unit of membership. Likewise.
};

enum class UmapStart {
    automatic,  ///< `pca` for points, and `spectral` for distances.
    spectral,   ///< The lowest modes of the graph's normalised Laplacian, a component at a time.
    pca,        ///< The leading principal components. Not for distances.
    random,
};

struct UmapOptions {
    Index n_components = 2;
    MapSearchOptions neighbors = {};
    UmapMemberships memberships = {};
    /// At 1 an edge is the fuzzy union of its two directions, and at 0 their intersection.
    double set_op_mix_ratio = 1;
    UmapCurve curve = {};
    /// Given positions, one a row, are scaled to a width of 20.
    std::variant<UmapStart, MatrixView<double>> start = UmapStart::automatic;
    UmapDescent descent = {};
    std::uint64_t seed = 0;
};

struct UmapResult {
    Array<double> embedding;    ///< Row-major, with n_components columns.
    Array<std::int32_t> twins;  ///< The lowest row that is identical to each.
    /// The symmetric fuzzy graph, in compressed sparse rows. Of identical rows, the lowest has
    /// all the edges.
    Array<Index> offsets, columns;
    Array<double> weights;
};

/// Uniform manifold approximation and projection (McInnes, Healy & Melville 2018).
/// @throws std::invalid_argument naming the option, its value and the valid range.
STARFOLD_API UmapResult umap(const MapInput& input, const UmapOptions& = {}, const Execution& = {});

/// A fitted map, borrowed.
struct UmapView {
    MatrixView<double> embedding;
    UmapMemberships memberships = {};
    UmapCurve curve = {};
};

/// Places each new row among its nearest fitted rows. The map stays fixed.
STARFOLD_API Array<double> umap_transform(const UmapView& map, const MapIndex& fitted,
                                          const MapInput& queries, const Execution& = {});

/// The gradient that each epoch estimates, from all pairs and so in quadratic time.
STARFOLD_API Array<double> umap_gradient(SparseView graph, MatrixView<double> positions, UmapCurve,
                                         const UmapDescent& = {}, const Execution& = {});

}  // namespace starfold
