#pragma once

#include "neighbors/space.hpp"

namespace starfold {

/// Rows at distance zero from each other are one *point*. Points are in the order of their rows.
struct DistinctRows {
    Array<Index> first_rows;  ///< By point.
    Array<Id> points;         ///< By row.

    /// From the lowest row that is identical to each.
    explicit DistinctRows(Array<Id> lowest_twins);

    /// Checks the rows and the options.
    static DistinctRows of(const Rows& rows, const SearchOptions& search, Job& job);

    /// For coordinates that have been checked.
    static DistinctRows of(const Rows& coordinates, Job& job);

    Index size() const { return first_rows.size(); }
    Index row_count() const { return points.size(); }

    /// One row a point: the caller's own, unless some repeat.
    Coordinates select(const Rows& rows, Job& job) const;

    /// Turns `width` values a point into as many a row.
    Array<double> spread(Array<double> values, Index width, Job& job) const;
};

}  // namespace starfold
