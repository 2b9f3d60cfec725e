#include "spectral/tridiagonal.hpp"

#include <cmath>

#include "linalg/vectors.hpp"

namespace starfold {
namespace {

using simd::Doubles;

/// Squares of this side on the diagonal are stored whole, so that no vector needs a mask.
constexpr Index square = 8;
constexpr int height = simd::registers / 8;

/// On `height` rows: finishes the last reflection, A -= v w' + w v', and adds A u to `product`.
/// One pass over the triangle does both.
void sweep_rows(Dense<double>& cells, Index top, const double* v, const double* w, const double* u,
                double* product) {
    double* rows[height];
    Doubles own_v[height], own_w[height], own_u[height], sums[height] = {};
    STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
        rows[i] = cells.row(top + i);
        own_v[i] = simd::broadcast(-v[top + i]), own_w[i] = simd::broadcast(-w[top + i]);
        own_u[i] = simd::broadcast(u[top + i]);
    }
    const Index corner = top / square * square;
    for (Index j = 0; j < corner + square; j += simd::lanes<double>) {
        const Doubles vs = simd::load(v + j), ws = simd::load(w + j), us = simd::load(u + j);
        Doubles mirrored = simd::load(product + j);
        STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
            const Doubles cell =
                simd::fma(own_v[i], ws, simd::fma(own_w[i], vs, simd::load(rows[i] + j)));
            simd::store(rows[i] + j, cell);
            sums[i] = simd::fma(cell, us, sums[i]);
            mirrored = simd::fma(cell, own_u[i], mirrored);
        }
        if (j < corner) simd::store(product + j, mirrored);
    }
    STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) product[top + i] += simd::sum(sums[i]);
}

/// Turns x into the u whose reflection leaves only x's last entry, and returns that entry.
double reflect(double* x, Index size) {
    const double last = x[size - 1], rest = dot(x, x, size - 1);
    if (rest < 1e-80) return std::fill_n(x, size, 0.0), last;
    const double length = std::copysign(std::sqrt(rest + last * last), last);
    x[size - 1] += length;
    const double factor = 1 / std::sqrt(length * x[size - 1]);
    for (Index j = 0; j < size; ++j) x[j] *= factor;
    return -length;
}

/// Whether the first `size` rows and columns have a Frobenius norm below `bar`.
bool is_below(const Dense<double>& cells, Index size, double bar) {
    double squares = 0;
    for (Index i = 0; i < size && squares < bar * bar; ++i)
        squares += 2 * dot(cells.row(i), cells.row(i), i + 1);
    return squares < bar * bar;
}

}  // namespace

Tridiagonal::Tridiagonal(const Dense<double>& matrix, double scale, double negligible, Job& job)
    : diagonal(matrix.rows), beside(matrix.rows) {
    const Index size = matrix.rows, padded = (size + square - 1) / square * square;
    cells_ = Dense<double>(padded, (padded / square | 1) * square);
    job.for_each(padded, grain_for(size), [&](Index i) {
        double* const row = cells_.row(i);
        std::fill_n(row, cells_.cols, 0.0);
        if (i >= size) return;
        for (Index j = 0; j <= i; ++j) row[j] = matrix.row(i)[j] * scale;
        for (Index j = i + 1; j < size && j % square; ++j) row[j] = matrix.row(j)[i] * scale;
    });
    Array<double> v(padded, 0.0), w(padded, 0.0), u(padded), spare(padded);
    double norm = 0;  // At most the true one.
    for (Index i = size - 1; i >= 0; --i) {
        double* const row = cells_.row(i);
        for (Index j = 0; j <= i; ++j) row[j] -= v[i] * w[j] + w[i] * v[j];
        diagonal[i] = row[i];
        std::fill(row + i, row + padded, 0.0);
        if (i == 0) break;
        beside[i - 1] = reflect(row, i);
        std::copy_n(row, padded, u.data());
        // Rows from i on are then left alone.
        v[i] = w[i] = 0;
        const Index bands = std::max<Index>(i / 256 * 2, 1);
        const auto edge = [&](Index band) {  // Bands of the triangle with equal areas.
            return static_cast<Index>(std::ceil(i * std::sqrt(1.0 * band / bands) / height)) *
                   height;
        };
        const auto sweep = [&](Index begin, Index end, double* product) {
            for (Index top = edge(begin), bottom = edge(end); top < bottom; top += height)
                sweep_rows(cells_, top, v.data(), w.data(), u.data(), product);
        };
        if (bands > 1) {
            w = job.sum(bands, 1, padded, sweep);
        } else {
            std::fill(spare.begin(), spare.end(), 0.0);
            sweep(0, 1, spare.data()), w.swap(spare);
        }
        norm = std::max({norm, std::abs(diagonal[i]), std::abs(beside[i - 1])});
        const double bar = negligible * norm;
        if (i % 8 == 0 && std::abs(beside[i - 1]) < bar && is_below(cells_, i, bar)) {
            for (auto* each : {&diagonal, &beside}) each->erase(each->begin(), each->begin() + i);
            break;
        }
        std::fill(w.begin() + i, w.end(), 0.0);
        const double half = dot(u.data(), w.data(), i) / 2;
        for (Index j = 0; j < i; ++j) w[j] -= half * u[j];
        v.swap(u);
    }
}

// A run of reflections takes z to z - (z U') Y, where y_i = u_i - the sum over later j of
// (u_i . u_j) y_j.
void Tridiagonal::restore(Dense<double>& vectors, Job& job) const {
    const Index size = vectors.cols, run = size > 500 ? 96 : 24;
    Dense<double> overlaps(run, run), combined(run, size), along(vectors.rows, run);
    for (Index first = size - diagonal.size() + 1; first < size; first += run) {
        const Index count = std::min(run, size - first), width = first + count - 1;
        const Slab<const double> u = cells_.all().part(first, 0, count, width);
        const Slab<double> y = combined.all().part(0, 0, count, width);
        const Slab<double> z = vectors.all().some_cols(0, width);
        multiply(overlaps.all().part(0, 0, count, count), Update::assign, u, u.transposed(),
                 Part::lower);
        job.for_blocks(width, 512, [&](Index begin, Index end) {
            for (Index i = count - 1; i >= 0; --i) {
                const Index later = count - 1 - i;
                std::copy(&u(i, begin), &u(i, end), &y(i, begin));
                subtract_rows(y.part(i, begin, 1, end - begin),
                              overlaps.all().transposed().part(i, i + 1, 1, later),
                              y.part(i + 1, begin, later, end - begin));
            }
        });
        multiply(along.all().some_cols(0, count), Update::assign, z, u.transposed(), job);
        multiply(z, Update::subtract, along.all().some_cols(0, count), y, job);
    }
}

}  // namespace starfold
