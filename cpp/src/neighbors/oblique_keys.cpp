#include "neighbors/oblique_keys.hpp"

#include <cmath>

#include "linalg/dense.hpp"

namespace starfold {
namespace {

using simd::Doubles;
using simd::Floats;

float inner(const float* a, const float* b, Index padded_size) {
    Floats sums{};
    for (Index j = 0; j < padded_size; j += simd::lanes<float>) {
        sums = simd::fma(simd::load(a + j), simd::load(b + j), sums);
    }
    return simd::sum(sums);
}

/// Some of the rows, from their mean, and scaled to fit a float.
struct Sample {
    template <class T>
    Sample(MatrixView<T> points, const Id* rows, Index size)
        : offsets(std::min({size, 128 + size / 32, Index{1024}}), simd::padded<float>(points.cols)),
          center(offsets.cols, 0.0) {
        const Index count = offsets.rows, dims = points.cols;
        const auto point = [&](Index i) { return points.row(rows[i * size / count]); };
        std::vector<T> low(point(0), point(0) + dims), high = low;
        for (Index i = 0; i < count; ++i) {
            const T* const __restrict x = point(i);
            for (Index j = 0; j < dims; ++j) {
                center[j] += x[j];
                low[j] = simd::min(low[j], x[j]);
                high[j] = simd::max(high[j], x[j]);
            }
        }
        for (Index j = 0; j < dims; ++j) {
            center[j] = std::clamp<double>(center[j] / count, low[j], high[j]);
            extent = simd::max(extent, double{high[j]} - low[j]);
        }
        const double scale = 1 / extent;
        for (Index i = 0; i < count; ++i) {
            const T* const x = point(i);
            float* const offset = offsets.row(i);
            for (Index j = 0; j < dims; ++j) offset[j] = (x[j] - center[j]) * scale;
            std::fill(offset + dims, offset + offsets.cols, 0);
        }
    }

    Dense<float> offsets;
    std::vector<double> center;
    double extent = 1e-150;
};

/// A few steps of the power method. Returns the variance along the axis.
double find_principal_axis(const Dense<float>& offsets, std::vector<float>& axis) {
    constexpr int steps = 6;
    std::vector<float> next(offsets.row(0), offsets.row(1));
    for (Index j = 0; j < offsets.cols; ++j) next[j] -= offsets.row(offsets.rows - 1)[j];
    for (int step = 0;; ++step) {
        const float length = std::sqrt(inner(next.data(), next.data(), offsets.cols)) + 1e-18f;
        for (Index j = 0; j < offsets.cols; ++j) axis[j] = std::exchange(next[j], 0) / length;
        if (step == steps) return length / offsets.rows;
        for (Index i = 0; i < offsets.rows; ++i) {
            const float* const __restrict x = offsets.row(i);
            const float along = inner(x, axis.data(), offsets.cols);
            for (Index j = 0; j < offsets.cols; ++j) next[j] += along * x[j];
        }
    }
}

double variance_of_square_lengths(const Dense<float>& offsets) {
    double sum = 0, squares = 0;
    for (Index i = 0; i < offsets.rows; ++i) {
        const double length = inner(offsets.row(i), offsets.row(i), offsets.cols);
        sum += length;
        squares += length * length;
    }
    return (squares - sum * sum / offsets.rows) / offsets.rows;
}

template <class T>
void fill_keys(MatrixView<T> points, const Id* rows, Index size, float* keys) {
    const Sample sample(points, rows, size);
    std::vector<float> axis(sample.offsets.cols);
    const double variance = find_principal_axis(sample.offsets, axis);
    // In |q - x|^2 = |q|^2 - 2 q.x + |x|^2, a cut can narrow either of the last two terms.
    // The factor is by trial, and matters little.
    const bool by_radius = variance_of_square_lengths(sample.offsets) > 10 * variance * variance;
    for (Index i = 0; i < size; ++i) {
        if (i + 8 < size) simd::prefetch(points.row(rows[i + 8]), std::min<Index>(points.cols, 64));
        Doubles sums{};
        simd::for_vectors(points.row(rows[i]), sample.center.data(), points.cols,
                          [&](Index j, Doubles x, Doubles center) {
                              const Doubles factor =
                                  by_radius ? x - center : simd::load_widened(&axis[j]);
                              sums = simd::fma(x - center, factor, sums);
                          });
        const double key = by_radius ? std::sqrt(simd::sum(sums)) : simd::sum(sums);
        keys[i] = std::clamp(key / sample.extent, -1e30, 1e30);
    }
}

}  // namespace

void oblique_keys(const Rows& points, const Id* rows, Index size, float* keys) {
    std::visit([&](auto view) { fill_keys(view, rows, size, keys); }, points);
}

}  // namespace starfold
