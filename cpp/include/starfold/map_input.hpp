#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "starfold/execution.hpp"
#include "starfold/search_options.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// What t-SNE and UMAP map: points, or the distances between objects.
using MapInput = std::variant<MatrixView<float>, MatrixView<double>, DistanceMatrix<float>,
                              DistanceMatrix<double>>;

enum class Accuracy {
    automatic,    ///< Whichever is estimated to take less time.
    exact,        ///< The true neighbours.
    approximate,  ///< At least 95% of them, as measured on a sample.
};

/// Each row's neighbours under the map's metric, nearest first, as knn() gives them. There may be
/// more columns than are needed, and a row may list itself.
struct GivenNeighbors {
    MatrixView<double> distances;
    MatrixView<Index> indices;
};

/// How a map finds the neighbours of points. Precomputed distances need none of it.
struct MapSearchOptions {
    SearchOptions search = {};
    Accuracy accuracy = Accuracy::automatic;
    std::uint64_t seed = 0;  ///< Of the approximate search.
    /// Takes the place of the search, so that one serves several maps.
    std::optional<GivenNeighbors> given = {};
};

struct MappedRows;

/// The rows of a fitted map, among which new rows find their neighbours. Safe to use from several
/// threads.
class STARFOLD_API MapIndex {
public:
    /// For a map of these points, which are copied.
    template <class T>
    MapIndex(MatrixView<T> points, const MapSearchOptions&, const Execution& = {});

    /// For a map of precomputed distances, from the `twins` of its result: the lowest row that is
    /// identical to each.
    explicit MapIndex(VectorView<std::int32_t> twins);

    /// How many rows were fitted.
    Index rows() const;

    /// For the core's own algorithms; the type is opaque.
    const MappedRows& mapped() const { return *mapped_; }

private:
    std::shared_ptr<const MappedRows> mapped_;
};

}  // namespace starfold
