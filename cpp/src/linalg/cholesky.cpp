// With A = U'U, the row operations that turn A into U turn the identity into the inverse of U'.
#include "linalg/cholesky.hpp"

#include <cmath>

#include "base/check.hpp"
#include "linalg/crossed.hpp"
#include "linalg/dense.hpp"

namespace starfold {
namespace {

constexpr Index block = 96;
constexpr Index cached_rows = 96;  // Of a strip.

/// Both triangles, in strips of `block` columns that each lie together: U's rows down to the
/// diagonal, and then the inverse's. A block of rows is finished at a time, and a strip by a task.
class Elimination {
public:
    Elimination(const double* matrix, Index size, Job& job)
        : size_(size),
          side_(std::min(size, block)),
          stride_(crossed_stride(side_)),
          cells_(strips() * (size + side_) * stride_) {
        for_strips(size, job, [&](Index left, Index width) {
            std::fill_n(upper(0, left), (size + side_) * stride_, 0.0);
            for (Index i = 0; i < left + width; ++i)
                std::copy_n(matrix + i * size + left, width, upper(i, left));
            for (Index j = 0; j < width; ++j) inverse(left + j, left)[j] = 1;
        });
    }

    /// Finishes the block of rows from `top` on. Returns false at a pivot that is not positive.
    bool advance(Index top, Job& job) {
        const Index height = std::min(block, size_ - top);
        double* const corner = upper(top, top);
        subtract_earlier(corner, top, 0, height);
        for (Index i = 0; i < height; ++i) {
            double pivot = corner[i * stride_ + i];
            for (Index t = 0; t < i; ++t)
                pivot -= corner[t * stride_ + i] * corner[t * stride_ + i];
            if (!(pivot > 0 && pivot < infinity)) return false;
            scales_[i] = 1 / std::sqrt(pivot);
            eliminate(corner, corner, i, i, height);
        }
        for_strips(4 * (top + height), job, [&](Index left, Index width) {
            double* const rows = left > top ? upper(top, left) : inverse(top, left);
            subtract_earlier(rows, top, left > top ? 0 : left, width);
            for (Index i = 0; i < height; ++i)
                eliminate(rows, corner, i, 0, left == top ? i + 1 : width);
        });
        return true;
    }

    void write(double* factor, Job& job) {
        for_strips(size_, job, [&](Index left, Index width) {
            double* const rows = factor + left * size_;
            for (Index j = 0; j < width; ++j) std::fill_n(rows + j * size_, left, 0.0);
            copy_cells({rows + left, width, size_ - left, size_},
                       {inverse(left, left), width, size_ - left, 1, stride_});
        });
    }

private:
    Index strips() const { return (size_ + block - 1) / block; }
    double* upper(Index i, Index left) {
        return &cells_[(left / block * (size_ + side_) + i) * stride_];
    }
    double* inverse(Index i, Index left) { return upper(i + side_, left); }

    template <class Body>
    void for_strips(Index cost, Job& job, const Body& body) {
        if (size_ <= block) return body(0, size_);
        job.for_each(strips(), grain_for(block * cost / 4),
                     [&](Index s) { body(s * block, std::min(block, size_ - s * block)); });
    }

    /// Takes from a strip's block of rows what its finished rows, from `first` to `top`, give.
    void subtract_earlier(double* rows, Index top, Index first, Index width) {
        const auto subtract = [rows, stride = stride_](Index i, Index j, simd::Doubles sums) {
            simd::store(rows + i * stride + j, simd::load(rows + i * stride + j) - sums);
        };
        for (; first < top; first += cached_rows) {
            const Index depth = std::min(cached_rows, top - first);
            const Strided<double> earlier{rows - (top - first) * stride_, stride_};
            for_crossed({upper(first, top), stride_}, std::min(block, size_ - top), earlier, width,
                        depth, Part::whole, Strided<double>{earlier.row(depth), stride_}, subtract);
        }
    }

    /// Finishes a block's row i, from column `begin` to `end`, by the rows above it in the block.
    void eliminate(double* rows, const double* corner, Index i, Index begin, Index end) const {
        const auto some = [&](auto vectors, Index j) {
            constexpr int count = vectors;
            simd::Doubles sums[1][count];
            double* const row = rows + i * stride_ + j;
            STARFOLD_UNROLLED_FOR (int v = 0; v < count; ++v)
                sums[0][v] = -simd::load(row + v * double_lanes);
            if (i > 0)
                sweep_tile<double>(sums, {corner + i}, {rows + j, stride_}, i, add_product,
                                   stride_);
            STARFOLD_UNROLLED_FOR (int v = 0; v < count; ++v)
                simd::store(row + v * double_lanes, 0 - sums[0][v] * scales_[i]);
            return count * double_lanes;
        };
        Index j = begin / double_lanes * double_lanes;
        while (j + 7 * double_lanes < end) j += some(std::integral_constant<int, 8>{}, j);
        while (j + 2 * double_lanes < end) j += some(std::integral_constant<int, 3>{}, j);
        while (j < end) j += some(std::integral_constant<int, 1>{}, j);
    }

    Index size_, side_, stride_;
    Array<double> cells_;
    double scales_[block];  // The reciprocals of the current block's diagonal.
};

}  // namespace

bool inverse_cholesky(const double* matrix, Index size, double* factor, Job& job) {
    Elimination elimination(matrix, size, job);
    for (Index top = 0; top < size; top += block) {
        if (!elimination.advance(top, job)) return false;
    }
    elimination.write(factor, job);
    return true;
}

void times_own_transpose(const double* factor, Index size, double* product, Job& job) {
    const Slab<const double> upper{factor, size, size, size};
    const Slab<double> target{product, size, size, size};
    job.for_blocks(size, block, [&](Index top, Index bottom) {
        const Slab<const double> columns = upper.part(0, top, bottom, size - top);
        multiply(target.part(top, 0, bottom - top, bottom), Update::assign,
                 columns.some_rows(top, bottom - top), columns.transposed());
    });
    mirror_lower(target, job);
}

}  // namespace starfold
