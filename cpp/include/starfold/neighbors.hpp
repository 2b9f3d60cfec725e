#pragma once

#include <memory>

#include "starfold/execution.hpp"
#include "starfold/search_options.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// The k nearest rows of each query, row-major, nearest first and ties in row order.
struct Neighbors {
    Index k = 0;
    Array<double> distances;
    Array<Index> indices;
};

/// The rows in range of each query: those of query i are entries offsets[i] to offsets[i + 1].
struct NeighborGraph {
    Array<Index> offsets;
    Array<double> distances;
    Array<Index> indices;
};

struct RadiusOptions {
    double radius = 1;  ///< Inclusive.
    /// Order each query's neighbours by distance, rather than by row.
    bool by_distance = false;
    VectorView<double> radii = {};  ///< One for each query, in place of `radius`.

    double radius_of(Index query) const { return radii.size ? radii[query] : radius; }
};

class KdTree;

/// Exact neighbour queries on its own copy of the points. Safe to query from several threads.
///
/// Without `queries`, each point is queried in turn, and is not its own neighbour.
/// @throws std::invalid_argument naming the bad value, for non-finite points or bad options.
/// @throws OutOfMemory if the answer would not fit.
class STARFOLD_API NeighborIndex {
public:
    template <class T>
    explicit NeighborIndex(MatrixView<T> points, const SearchOptions& = {}, const Execution& = {});

    Neighbors nearest(Index k, const Execution& = {}) const;
    template <class T>
    Neighbors nearest(MatrixView<T> queries, Index k, const Execution& = {}) const;

    NeighborGraph within(const RadiusOptions&, const Execution& = {}) const;
    template <class T>
    NeighborGraph within(MatrixView<T> queries, const RadiusOptions&, const Execution& = {}) const;

    /// For the core's own algorithms; the type is opaque.
    const KdTree& tree() const { return *tree_; }

private:
    std::shared_ptr<const KdTree> tree_;
};

/// The k nearest other points of every point.
template <class T>
Neighbors knn(MatrixView<T> points, Index k, const SearchOptions& options = {},
              const Execution& execution = {}) {
    return NeighborIndex(points, options, execution).nearest(k, execution);
}

/// Measures of how unlike two rows a and b are that no tree can search.
enum class Dissimilarity {
    canberra,     ///< The sum of |a - b| / (|a| + |b|).
    bray_curtis,  ///< The sum of |a - b|, over that of |a + b|.
    hamming,      ///< The share of the columns that differ.
    jaccard,      ///< Of the columns where either is not zero, the share where one is.
    /// Over the columns where neither is NaN, scaled up to all; infinite if there are none.
    euclidean_with_gaps,
};

/// A row of distances to all points for each query, for the functions that take such a matrix.
template <class T>
STARFOLD_API Array<double> dissimilarities(MatrixView<T> queries, MatrixView<T> points,
                                           Dissimilarity, const Execution& = {});

/// Whether a square matrix's row i and column i are one object, which is not its own neighbour.
enum class Diagonal { keep, skip };

/// Throws what the functions on this matrix would: for a negative or NaN distance, a broken sparse
/// structure or, with Diagonal::skip, a matrix that is not square.
template <class T>
STARFOLD_API void validate(DistanceMatrix<T> distances, Diagonal, const Execution& = {});

/// The k smallest entries of each row.
template <class T>
STARFOLD_API Neighbors nearest(DistanceMatrix<T> distances, Index k, Diagonal,
                               const Execution& = {});

/// The entries of each row that are in range.
template <class T>
STARFOLD_API NeighborGraph within(DistanceMatrix<T> distances, const RadiusOptions&, Diagonal,
                                  const Execution& = {});

}  // namespace starfold
