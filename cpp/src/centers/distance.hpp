#pragma once

#include "base/simd.hpp"
#include "centers/sample.hpp"

namespace starfold {

/// Lanes that add up to the squared distance between two points, after scaling both.
template <class T>
simd::Doubles squared_steps(const T* point, const double* center, Index dims, double scale) {
    simd::Doubles sums[2] = {};  // Taking turns, so that each need not wait for the last.
    simd::for_vectors(point, center, dims, [&](Index, simd::Doubles x, simd::Doubles c) {
        const simd::Doubles step = (x - c) * scale;
        sums[0] = std::exchange(sums[1], simd::fma(step, step, sums[0]));
    });
    return sums[0] + sums[1];
}

template <class T>
double squared_distance(const T* point, const double* center, Index dims, double scale) {
    return simd::sum(squared_steps(point, center, dims, scale));
}

/// The squared distance, in the frame, that defines which centre is nearest to a row.
inline double squared_distance(const Sample& sample, Index row, const double* center) {
    const auto from = [&](auto view) {
        return squared_distance(view.row(row), center, view.cols, sample.frame.scale);
    };
    return std::visit(from, sample.rows);
}

/// The weighted sum of `count` rows' squared distances from their centres, in the frame.
inline double inertia_of(const Sample& sample, Index first, Index count, const Id* labels,
                         const double* centers) {
    const auto from = [&](auto view) {
        simd::Doubles total{};
        for (Index i = 0; i < count; ++i) {
            const double* const center = centers + labels[i] * view.cols;
            total += sample.weight(first + i) *
                     squared_steps(view.row(first + i), center, view.cols, sample.frame.scale);
        }
        return simd::sum(total);
    };
    return std::visit(from, sample.rows);
}

}  // namespace starfold
