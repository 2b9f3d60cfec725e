#pragma once

#include "base/simd.hpp"
#include "centers/sample.hpp"

namespace starfold {

/// The squared distance between two points, after scaling both.
template <class T>
double squared_distance(const T* point, const double* center, Index dims, double scale) {
    constexpr int lanes = simd::lanes<double>;
    double total = 0;
    Index j = 0;
    if (dims >= lanes) {
        simd::Doubles sums{};
        for (; j + lanes <= dims; j += lanes) {
            const auto step = (simd::load_widened(point + j) - simd::load(center + j)) * scale;
            sums = simd::fma(step, step, sums);
        }
        total = simd::sum(sums);
    }
    for (; j < dims; ++j) {
        const double step = (point[j] - center[j]) * scale;
        total += step * step;
    }
    return total;
}

/// The squared distance, in the frame, that defines which centre is nearest to a row.
inline double squared_distance(const Sample& sample, Index row, const double* center) {
    const auto from = [&](auto view) {
        return squared_distance(view.row(row), center, view.cols, sample.frame.scale);
    };
    return std::visit(from, sample.rows);
}

}  // namespace starfold
