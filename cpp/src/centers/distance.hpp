#pragma once

#include "base/simd.hpp"
#include "centers/sample.hpp"

namespace starfold {

/// The squared distance between two points, after scaling both.
template <class T>
double squared_distance(const T* point, const double* center, Index dims, double scale) {
    simd::Doubles sums{};
    simd::for_vectors(point, center, dims, [&](Index, simd::Doubles x, simd::Doubles c) {
        const simd::Doubles step = (x - c) * scale;
        sums = simd::fma(step, step, sums);
    });
    return simd::sum(sums);
}

/// The squared distance, in the frame, that defines which centre is nearest to a row.
inline double squared_distance(const Sample& sample, Index row, const double* center) {
    const auto from = [&](auto view) {
        return squared_distance(view.row(row), center, view.cols, sample.frame.scale);
    };
    return std::visit(from, sample.rows);
}

}  // namespace starfold
