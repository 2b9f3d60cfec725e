// Reading dense and sparse distance matrices alike.
#pragma once

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {

/// Where a row's values start, or the row before it ends.
template <class T>
Index row_start(DistanceMatrix<T> matrix, Index row) {
    return matrix.offsets ? matrix.offsets[row] : row * matrix.cols;
}

/// Calls body(column, distance) for the entries of a checked row that are at most `limit`.
template <class T, class Body>
void for_entries_within(DistanceMatrix<T> matrix, Index row, Diagonal diagonal, double limit,
                        const Body& body) {
    const Index first = row_start(matrix, row), end = row_start(matrix, row + 1);
    const Index skipped = diagonal == Diagonal::skip ? row : -1;
    const auto visit = [&](Index i) {
        const Index column = matrix.offsets ? matrix.columns[i] : i - first;
        if (column != skipped) body(static_cast<Id>(column), double{matrix.values[i]});
    };
    Index i = first;
    for (; i + 64 <= end; i += 64) {
        const simd::Mask near = simd::mask_of_64<double>([&](int j) {
            return simd::at_most(simd::load_widened(matrix.values + i + j), simd::broadcast(limit));
        });
        simd::for_bits(near, [&](int j) { visit(i + j); });
    }
    for (; i < end; ++i) {
        if (matrix.values[i] <= limit) visit(i);
    }
}

/// The same for all its entries.
template <class T, class Body>
void for_entries(DistanceMatrix<T> matrix, Index row, Diagonal diagonal, const Body& body) {
    for_entries_within(matrix, row, diagonal, infinity, body);
}

/// The rows that make one block of work.
template <class T>
Index row_grain(DistanceMatrix<T> matrix) {
    return grain_for(matrix.offsets ? matrix.offsets[matrix.rows] / matrix.rows : matrix.cols);
}

/// validate(), within a job.
template <class T>
void check_distances(DistanceMatrix<T> matrix, Diagonal diagonal, Job& job);

/// A distance and its column.
using Entry = std::pair<double, Id>;

/// Calls report(row, entries), in parallel, with the row's k smallest entries in order. Those that
/// a sparse row lacks are (infinity, -1).
template <class T>
void for_nearest_entries(DistanceMatrix<T> matrix, Index k, Diagonal diagonal, Job& job,
                         const std::function<void(Index, const Entry*)>& report);

}  // namespace starfold
