#include "linalg/cholesky.hpp"

#include <cmath>

#include "base/check.hpp"
#include "linalg/crossed.hpp"

namespace starfold {
namespace {

constexpr Index block = 64;

/// A square matrix of zeros, with the spare columns that tiles need.
struct Square {
    explicit Square(Index size) : stride(crossed_stride(size)), values(size * stride, 0.0) {}

    double* row(Index i) { return values.data() + i * stride; }
    Strided<double> from(Index i, Index j) { return {row(i) + j, stride}; }

    Index stride;
    Array<double> values;
};

/// Calls body(i, j) for j up to i, in an order that suits a matrix and its transpose alike.
template <class Body>
void for_lower_triangle(Index size, const Body& body) {
    for (Index top = 0; top < size; top += 8) {
        const Index bottom = std::min(size, top + 8);
        for (Index j = 0; j < bottom; ++j) {
            for (Index i = std::max(top, j); i < bottom; ++i) body(i, j);
        }
    }
}

/// Finishes row i of `matrix`, from column `begin` to `end`, once only the rows from `top` on are
/// left to subtract.
void eliminate(Square& matrix, Square& upper, Index top, Index i, Index begin, Index end,
               double scale) {
    for (Index j = begin / double_lanes * double_lanes; j < end; j += double_lanes) {
        simd::Doubles sum = simd::load(matrix.row(i) + j);
        for (Index t = top; t < i; ++t) {
            sum = simd::fma(simd::broadcast(-upper.row(t)[i]), simd::load(matrix.row(t) + j), sum);
        }
        simd::store(matrix.row(i) + j, sum * scale);
    }
}

}  // namespace

// With A = U'U, the row operations that turn A into U turn the identity into the inverse of U'.
bool inverse_cholesky(const double* matrix, Index size, double* factor, Job& job) {
    Square upper(size), inverse(size);
    for (Index i = 0; i < size; ++i) {
        std::copy(matrix + i * size + i, matrix + (i + 1) * size, upper.row(i) + i);
        inverse.row(i)[i] = 1;
    }
    for (Index top = 0; top < size; top += block) {
        const Index height = std::min(block, size - top);
        const auto subtract_rows = [&](Square& target, Index first, Index left, Index width) {
            for_crossed(upper.from(first, top), height, target.from(first, left), width,
                        top - first, Part::whole, [&](Index i, Index j, simd::Doubles sums) {
                            double* const place = target.row(top + i) + left + j;
                            simd::store(place, simd::load(place) - sums);
                        });
        };
        if (top > 0) {
            job.checkpoint();
            subtract_rows(upper, 0, top, size - top);
        }
        for (Index left = 0; left < top; left += block) subtract_rows(inverse, left, left, block);

        for (Index i = top; i < top + height; ++i) {
            double pivot = upper.row(i)[i];
            for (Index t = top; t < i; ++t) pivot -= upper.row(t)[i] * upper.row(t)[i];
            if (!(pivot > 0 && pivot < infinity)) return false;
            const double scale = 1 / std::sqrt(pivot);
            eliminate(upper, upper, top, i, i, size, scale);
            std::fill(upper.row(i) + top, upper.row(i) + i, 0.0);
            eliminate(inverse, upper, top, i, 0, i + 1, scale);
        }
    }
    std::fill_n(factor, size * size, 0.0);
    for_lower_triangle(size, [&](Index i, Index j) { factor[j * size + i] = inverse.row(i)[j]; });
    return true;
}

void times_own_transpose(const double* factor, Index size, double* product, Job& job) {
    Square lower(size), sums(size);
    for_lower_triangle(size, [&](Index i, Index j) { lower.row(i)[j] = factor[j * size + i]; });
    for (Index top = 0; top < size; top += block) {
        job.checkpoint();
        const Index bottom = std::min(size, top + block);
        const auto rows = lower.from(top, 0);
        for_crossed(rows, bottom, rows, bottom, bottom - top, Part::lower,
                    [&](Index i, Index j, simd::Doubles more) {
                        simd::store(sums.row(i) + j, simd::load(sums.row(i) + j) + more);
                    });
    }
    for_lower_triangle(size, [&](Index i, Index j) {
        product[i * size + j] = product[j * size + i] = sums.row(i)[j];
    });
}

}  // namespace starfold
