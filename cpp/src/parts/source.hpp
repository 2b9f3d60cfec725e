// The rows of a fit, wherever they are, and the few things that starts need of them.
#pragma once

#include <memory>
#include <vector>

#include "linalg/frame.hpp"
#include "starfold/mixture.hpp"

namespace starfold {

class Remote;

struct Source : Observations {
    Source(const Observations& rows = {}) : Observations(rows) {}

    Index size() const { return row_count(points); }
    Index dims() const { return column_count(points); }

    /// A view of values that last as long as this, or any copy of it.
    template <class T>
    MatrixView<T> keep(Array<T> values, Index columns) {
        const auto held = std::make_shared<const Array<T>>(std::move(values));
        kept.push_back(held);
        return {held->data(), columns ? static_cast<Index>(held->size()) / columns : 0, columns};
    }

    /// If set, the rows are in parts elsewhere, and the views have shapes but no values.
    std::shared_ptr<const Remote> remote;
    Index first_row = 0;  ///< If this is one of those parts, the rows before it.
    std::vector<std::shared_ptr<const void>> kept;
};

/// A copy of some rows, in double, with their errors and weights.
Source pick_rows(const Source&, const std::vector<Index>& rows);

/// For each level, the row at which the running total of the weights passes it.
std::vector<Index> rows_at(const Source&, const std::vector<double>& levels);

/// The first `limit` rows that have any weight, or all of those.
std::vector<Index> counted_rows(const Source&, Index limit);

/// As checked_total and Frame::of.
double total_weight_of(const Source&, Job&);
Frame frame_of(const Source&, Job&, Gaps = Gaps::refused);

}  // namespace starfold
