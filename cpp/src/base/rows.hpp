// The caller's rows and their weights, and the checks that every method makes of them.
#pragma once

#include <variant>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// Points of either precision, so that the code which reads them is compiled only once.
using Rows = std::variant<MatrixView<float>, MatrixView<double>>;

inline constexpr double max_magnitude = 1e150;  // Sums of squares must stay finite.

inline Index row_count(const Rows& rows) {
    return std::visit([](auto view) { return view.rows; }, rows);
}

inline Index column_count(const Rows& rows) {
    return std::visit([](auto view) { return view.cols; }, rows);
}

inline void copy_row(const Rows& rows, Index row, double* point) {
    std::visit([&](auto view) { std::copy_n(view.row(row), view.cols, point); }, rows);
}

/// Starts fetching a row.
void prefetch_row(const Rows& rows, Index row);

/// Throws unless there is at least one row and one column, and not too many of either.
void require_shape(Index rows, Index columns);
inline void require_shape(const Rows& rows) { require_shape(row_count(rows), column_count(rows)); }

/// Whether NaN marks a missing cell, or is a mistake.
enum class Gaps { refused, allowed };

/// The largest absolute value. Throws if one is not finite, or is above `limit`.
double checked_magnitude(const Rows& rows, double limit, Job& job, Gaps = Gaps::refused);

/// Throws for a row that is not finite, or too far out for its squares to be.
[[noreturn]] void refuse_row(const Rows& rows, Index row);

/// The sum of the weights, which are one a row, or none for 1 each.
/// Throws if one is negative or not finite, or if all are zero.
double checked_total(VectorView<double> weights, Index rows, Job& job);

inline double weight_of(VectorView<double> weights, Index row) {
    return weights.size ? weights[row] : 1;
}

}  // namespace starfold
