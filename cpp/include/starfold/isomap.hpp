#pragma once

#include <optional>
#include <variant>

#include "starfold/classical_mds.hpp"
#include "starfold/neighborhood.hpp"
#include "starfold/neighbors.hpp"
#include "starfold/shortest_path.hpp"

namespace starfold {

struct IsomapOptions {
    NeighborhoodOptions neighborhood = {};
    /// Link the rows within this distance, rather than each to its nearest.
    std::optional<double> radius = {};
    /// Measure geodesics from this many random rows only (de Silva & Tenenbaum 2003), in time and
    /// memory linear in the rows. Raising it brings the map closer to the full one.
    std::optional<Index> n_landmarks = {};
    std::uint64_t seed = 0;                          ///< Chooses the landmarks.
    PathMethod path_method = PathMethod::automatic;  ///< Not floyd_warshall with landmarks.
    ScalingOptions scaling = {};
};

/// What placing new rows needs of a fit, and of its options.
struct IsomapView {
    ScalingView scaling;
    /// IsomapResult's `geodesics` or `landmark_geodesics`.
    std::variant<MatrixView<double>, MatrixView<float>> geodesics;
    VectorView<Index> distinct_rows;
    VectorView<std::int32_t> twins;
    Index n_neighbors = 5;
    std::optional<double> radius = {};
};

struct IsomapResult {
    Scaling scaling;          ///< With the embedding, and the eigenvalues of the references.
    Array<double> geodesics;  ///< Between all pairs of rows; empty with landmarks.
    Array<Index> landmarks;   ///< Ascending rows.
    /// From each row to each landmark, in multiples of scaling.unit.
    Array<float> landmark_geodesics;
    Array<Index> distinct_rows;    ///< The first of each set of identical rows.
    Array<std::int32_t> twins;     ///< For each row, the place of its set in distinct_rows.
    Array<Index> component_sizes;  ///< Of the graph before it was bridged, largest first.

    IsomapView view(const IsomapOptions& options) const {
        const Index rows = twins.size(), count = landmarks.size();
        IsomapView model{scaling.view(),
                         MatrixView<double>{geodesics.data(), rows, count ? 0 : rows},
                         distinct_rows,
                         twins,
                         options.neighborhood.n_neighbors,
                         options.radius};
        if (count) model.geodesics = MatrixView<float>{landmark_geodesics.data(), rows, count};
        return model;
    }
};

/// Classical scaling of the shortest paths through a neighbour graph (Tenenbaum et al. 2000).
/// @throws std::invalid_argument naming the option, its value and the valid range.
/// @throws OutOfMemory if the geodesics would not fit.
template <class T>
STARFOLD_API IsomapResult isomap(MatrixView<T> points, const IsomapOptions& = {},
                                 const Execution& = {});
template <class T>
STARFOLD_API IsomapResult isomap(DistanceMatrix<T> distances, const IsomapOptions& = {},
                                 const Execution& = {});

/// Row-major positions for new rows, whose paths enter the graph at their neighbours or, with none
/// within the radius, at the nearest row. `index` holds the distinct rows, in their order.
template <class T>
STARFOLD_API Array<double> isomap_transform(const IsomapView&, const NeighborIndex& index,
                                            MatrixView<T> queries, const Execution& = {});
/// The same from their distances to all the fitted rows.
template <class T>
STARFOLD_API Array<double> isomap_transform(const IsomapView&, DistanceMatrix<T> queries,
                                            const Execution& = {});

/// How far the map is from the inner products that square `geodesics` imply: the Frobenius norm of
/// what the `eigenvalues` leave of them, over the number of rows.
STARFOLD_API double reconstruction_error(MatrixView<double> geodesics,
                                         VectorView<double> eigenvalues, const Execution& = {});

}  // namespace starfold
