#include "neighbors/oblique_keys.hpp"

#include <cmath>

#include "linalg/dense.hpp"

namespace starfold {
namespace {

using simd::Doubles;
using simd::Floats;

/// The sum of step(sums, j) over whole vectors V, in several chains to hide their latency.
template <class V, class Step>
simd::Scalar<V> sum_in_chains(Index size, const Step& step) {
    constexpr int width = simd::lanes<simd::Scalar<V>>;
    V sums[4] = {};
    Index j = 0;
    for (; j + 4 * width <= size; j += 4 * width) {
        STARFOLD_UNROLLED_FOR (int v = 0; v < 4; ++v) sums[v] = step(sums[v], j + v * width);
    }
    for (; j + width <= size; j += width) sums[0] = step(sums[0], j);
    return simd::sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

float inner(const float* a, const float* b, Index padded_size) {
    return sum_in_chains<Floats>(padded_size, [&](Floats sums, Index j) {
        return simd::fma(simd::load(a + j), simd::load(b + j), sums);
    });
}

/// Some of the rows, from their mean, and scaled to fit a float.
struct Sample {
    template <class T>
    Sample(MatrixView<T> points, const Id* rows, Index size)
        : offsets(std::min({size, 48 + size / 32, Index{1024}}), simd::padded<float>(points.cols)),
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
    constexpr int steps = 3;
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

}  // namespace

ObliqueKeys::ObliqueKeys(const Rows& points, const Id* rows, Index size) {
    Sample sample = std::visit([&](auto view) { return Sample(view, rows, size); }, points);
    center_ = std::move(sample.center);
    extent_ = sample.extent;
    std::vector<float> axis(sample.offsets.cols);
    const double variance = find_principal_axis(sample.offsets, axis);
    axis_.assign(axis.begin(), axis.end());
    // In |q - x|^2 = |q|^2 - 2 q.x + |x|^2, a cut can narrow either of the last two terms.
    // The factor is by trial, and matters little.
    by_radius_ = variance_of_square_lengths(sample.offsets) > 10 * variance * variance;
}

void ObliqueKeys::fill(const Rows& points, const Id* rows, Index size, float* keys) const {
    const double *const center = center_.data(), *const axis = axis_.data();
    const auto fill_from = [&](auto view) {
        const Index dims = view.cols, whole = dims / double_lanes * double_lanes;
        for (Index i = 0; i < size; ++i) {
            const auto *const point = view.row(rows[i]),
                              *const later = view.row(rows[std::min(i + 2 + 256 / dims, size - 1)]);
            const auto add = [&](Doubles sums, Doubles x, Index j) {
                x -= simd::load(center + j);
                return simd::fma(x, by_radius_ ? x : simd::load(axis + j), sums);
            };
            double sum = sum_in_chains<Doubles>(dims, [&](Doubles sums, Index j) {
                __builtin_prefetch(later + j);
                return add(sums, simd::load_widened(point + j), j);
            });
            if (whole < dims)
                sum +=
                    simd::sum(add(Doubles{}, simd::load_first(point + whole, dims - whole), whole));
            keys[i] = std::clamp((by_radius_ ? std::sqrt(sum) : sum) / extent_, -1e30, 1e30);
        }
    };
    std::visit(fill_from, points);
}

}  // namespace starfold
