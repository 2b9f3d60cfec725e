#pragma once

#include <cmath>

#include "base/rows.hpp"

namespace starfold {

/// Throws unless a matrix is square, finite and, to half the digits of its largest value,
/// symmetric. Returns that value.
template <class T>
double checked_symmetric(MatrixView<T> matrix, const char* name, Job& job) {
    require(matrix.rows == matrix.cols, name, " must be square, but the shape is ", matrix.rows,
            " x ", matrix.cols);
    const double largest = checked_magnitude(matrix, max_magnitude, job);
    const double allowed = largest * std::sqrt(std::numeric_limits<T>::epsilon());
    job.for_blocks(matrix.rows, 32, [&](Index top, Index bottom) {
        for (Index j = 0; j < bottom; ++j) {
            for (Index i = top; i < bottom; ++i) {
                const double below = matrix.row(i)[j], above = matrix.row(j)[i];
                if (std::abs(below - above) <= allowed) continue;
                require(false, name, " must be symmetric, but (", i, ", ", j, ") is ", below,
                        " and (", j, ", ", i, ") is ", above);
            }
        }
    });
    return largest;
}

}  // namespace starfold
