// Reading dense and sparse distance matrices alike.
#pragma once

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {

/// Calls body(column, distance) for the entries of a row.
template <class T, class Body>
void for_entries(DistanceMatrix<T> matrix, Index row, Diagonal diagonal, const Body& body) {
    const bool dense = matrix.offsets == nullptr;
    const Index first = dense ? row * matrix.cols : matrix.offsets[row];
    const Index end = dense ? first + matrix.cols : matrix.offsets[row + 1];
    const Index skipped = diagonal == Diagonal::skip ? row : -1;
    for (Index i = first; i < end; ++i) {
        const Index column = dense ? i - first : matrix.columns[i];
        if (column != skipped) body(static_cast<Id>(column), static_cast<double>(matrix.values[i]));
    }
}

/// The rows that make one block of work.
template <class T>
Index row_grain(DistanceMatrix<T> matrix) {
    return grain_for(matrix.offsets ? matrix.offsets[matrix.rows] / matrix.rows : matrix.cols);
}

/// Throws unless the structure is sound, no distance is negative or NaN, and, for Diagonal::skip,
/// the matrix is square.
template <class T>
void check_distances(DistanceMatrix<T> matrix, Diagonal diagonal, Job& job);

/// A distance and its column.
using Entry = std::pair<double, Id>;

/// Calls report(row, entries), in parallel, with the row's k smallest entries in order. Those that
/// a sparse row lacks are (infinity, -1).
template <class T, class Report>
void for_nearest_entries(DistanceMatrix<T> matrix, Index k, Diagonal diagonal, Job& job,
                         const Report& report) {
    job.for_blocks(matrix.rows, row_grain(matrix), [&](Index begin, Index end) {
        std::vector<Entry> best;
        for (Index row = begin; row < end; ++row) {
            double bound = infinity;
            best.clear();
            for_entries(matrix, row, diagonal, [&](Id column, double distance) {
                if (distance > bound) return;
                best.emplace_back(distance, column);
                if (static_cast<Index>(best.size()) < 2 * k + 16) return;
                std::nth_element(best.begin(), best.begin() + (k - 1), best.end());
                best.resize(k);
                bound = best.back().first;
            });
            std::sort(best.begin(), best.end());
            best.resize(k, {infinity, -1});
            report(row, best.data());
        }
    });
}

}  // namespace starfold
