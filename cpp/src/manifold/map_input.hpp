// The way into t-SNE and UMAP: from any input to lists of neighbours.
#pragma once

#include "manifold/distinct.hpp"
#include "manifold/near_lists.hpp"
#include "starfold/map_input.hpp"

namespace starfold {

/// Identical rows are one point, so that they share a position and a pile uses up no one's list.
struct MapNeighbors {
    DistinctRows distinct;
    /// One list of other points a point. Its k is min(k, points - 1): 0, if there is one point.
    NearLists lists = {};

    /// The lowest row that is identical to each, which MapIndex needs for precomputed distances.
    Array<Id> twins() const;
};

/// Checks the input and the options. k is at least 1, and may exceed the rows.
MapNeighbors find_map_neighbors(const MapInput& input, Index k, const MapSearchOptions& options,
                                Job& job);

struct NewRowLinks {
    /// One list a new row, never empty, and independent of the other new rows. The ids are fitted
    /// *rows*: the lowest, of identical ones. Its k is min(k, fitted points).
    NearLists lists;
    /// The fitted row that each new one is identical to, or -1.
    Array<Id> matches;
};

/// Checks the new rows: points, or distances to the fitted rows, as the index needs them.
NewRowLinks link_new_rows(const MapIndex& index, const MapInput& queries, Index k, Job& job);

inline Index rows_in(const MapInput& input) {
    return std::visit([](auto view) { return view.rows; }, input);
}

/// The points of an input; nothing, if it holds distances.
std::optional<Rows> points_of(const MapInput& input);

}  // namespace starfold
