// Reading dense and sparse distance matrices alike.
#pragma once

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {

/// Calls body(column, distance) for the entries of a row.
template <class T, class Body>
void for_entries(DistanceMatrix<T> matrix, Index row, Diagonal diagonal, const Body& body) {
    const Index skipped = diagonal == Diagonal::skip ? row : -1;
    const auto visit = [&](Index column, double distance) {
        if (column != skipped) body(static_cast<Id>(column), distance);
    };
    if (matrix.offsets) {
        for (Index i = matrix.offsets[row]; i < matrix.offsets[row + 1]; ++i) {
            visit(matrix.columns[i], matrix.values[i]);
        }
    } else {
        const T* const values = matrix.values + row * matrix.cols;
        for (Index column = 0; column < matrix.cols; ++column) visit(column, values[column]);
    }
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
