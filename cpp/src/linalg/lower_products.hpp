// Products with a symmetric matrix, of which only the lower triangle is read, and that once.
#pragma once

#include <cmath>

#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// Vectors that one pass multiplies, at about the speed at which memory supplies the matrix.
inline constexpr int lower_block = 4;

namespace lower {

inline constexpr int strip_rows = simd::registers / 8;
/// Strips are taken so many rows and columns at a time, which keeps the vectors in the first cache.
inline constexpr Index block_rows = 32, block_columns = 384;

/// Adds what a strip of rows, in the columns from `begin` to `end`, and its mirror image give to
/// the products y of the vectors x. Both hold a block of vectors, `stride` values apart.
template <class T, class Cell>
void add_strip(MatrixView<T> matrix, Cell cell, Index top, Index begin, Index end, const double* x,
               double* y, Index stride) {
    simd::Doubles sums[strip_rows][lower_block] = {};
    double weights[strip_rows][lower_block];
    for (int r = 0; r < strip_rows; ++r) {
        for (int b = 0; b < lower_block; ++b) weights[r][b] = x[b * stride + top + r];
    }
    for (Index j = begin; j < end; j += double_lanes) {
        simd::Doubles cells[strip_rows];
        STARFOLD_UNROLLED_FOR (int r = 0; r < strip_rows; ++r) {
            __builtin_prefetch(matrix.row(top + strip_rows + r) + j);
            cells[r] = cell(simd::load_widened(matrix.row(top + r) + j));
        }
        STARFOLD_UNROLLED_FOR (int b = 0; b < lower_block; ++b) {
            const simd::Doubles across = simd::load(x + b * stride + j);
            simd::Doubles mirrored = simd::load(y + b * stride + j);
            STARFOLD_UNROLLED_FOR (int r = 0; r < strip_rows; ++r) {
                sums[r][b] = simd::fma(cells[r], across, sums[r][b]);
                mirrored = simd::fma(cells[r], simd::broadcast(weights[r][b]), mirrored);
            }
            simd::store(y + b * stride + j, mirrored);
        }
    }
    STARFOLD_UNROLLED_FOR (int r = 0; r < strip_rows; ++r) {
        STARFOLD_UNROLLED_FOR (int b = 0; b < lower_block; ++b) {
            y[b * stride + top + r] += simd::sum(sums[r][b]);
        }
    }
}

/// The same for the whole share of the triangle that some rows have.
template <class T, class Cell>
void add_rows(MatrixView<T> matrix, Cell cell, Index top, Index bottom, const double* x, double* y,
              Index stride) {
    const auto vectors_end = [bottom](Index strip) {
        return strip + strip_rows <= bottom ? strip / double_lanes * double_lanes : 0;
    };
    for (Index left = 0; left < bottom; left += block_columns) {
        for (Index strip = top; strip < bottom; strip += strip_rows) {
            const Index end = std::min(left + block_columns, vectors_end(strip));
            if (left < end) add_strip(matrix, cell, strip, left, end, x, y, stride);
        }
    }
    for (Index i = top; i < bottom; ++i) {
        for (Index j = vectors_end(i - i % strip_rows); j <= i; ++j) {
            const double value = cell(double{matrix.row(i)[j]});
            for (Index first = 0; first < lower_block * stride; first += stride) {
                y[first + i] += value * x[first + j];
                if (j < i) y[first + j] += value * x[first + i];
            }
        }
    }
}

}  // namespace lower

/// As SymmetricOperator::apply, for the matrix of cell(value), which takes vectors too. `vectors`
/// and `products` may be the same memory.
template <class T, class Cell>
void multiply_by_lower(MatrixView<T> matrix, const Cell& cell, const double* vectors, Index count,
                       double* products, Job& job) {
    const Index size = matrix.rows, stride = ((size / 8 + 1) | 1) * 8,
                length = lower_block * stride;
    Array<double> x((count + lower_block - 1) / lower_block * length, 0.0);
    for (Index v = 0; v < count; ++v) std::copy_n(vectors + v * size, size, &x[v * stride]);
    // Each band has sums of its own, so they are few. They cover equal areas.
    const Index bands = std::clamp<Index>(size * size >> 19, size < 512 ? 1 : 2, 128);
    const auto edge = [&](Index band) {
        return Index(std::ceil(size * std::sqrt(1.0 * band / bands) / 8)) * 8;
    };
    const Array<double> y = job.sum(bands, 1, x.size(), [&](Index begin, Index end, double* sums) {
        for (Index top = edge(begin), bottom = std::min(edge(end), size); top < bottom;
             top += lower::block_rows) {
            if (count > 2 * lower_block) job.checkpoint();
            for (Index first = 0; first < Index(x.size()); first += length)
                lower::add_rows(matrix, cell, top, std::min(top + lower::block_rows, bottom),
                                &x[first], sums + first, stride);
        }
    });
    for (Index v = 0; v < count; ++v) std::copy_n(&y[v * stride], size, products + v * size);
}

}  // namespace starfold
