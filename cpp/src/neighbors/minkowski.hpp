// The p-norm, for any p of at least 1.
//
// It is never below the Chebyshev norm, so searches prune by that, and take powers only of what
// is left. Gaps are divided by the largest first, so that no power overflows.
#pragma once

#include <cmath>

#include "base/exp_log.hpp"
#include "neighbors/geometry.hpp"

namespace starfold {

struct Minkowski {
    /// An axis that does not wrap has an infinite period.
    using Bound = Geometry<Norm::chebyshev, true>;
    static constexpr bool periodic = true;

    double power;

    /// As Geometry::exact. The reduced distance is the distance itself.
    template <class A, class B>
    double exact(const A* a, const B* b, const double* periods, int dims) const {
        const double largest = Bound::exact(a, b, periods, dims);
        double sum = 0;
        for (int axis = 0; axis < dims && largest > 0; ++axis) {
            sum += std::pow(Bound::gap<double>(a[axis], b[axis], periods[axis]) / largest, power);
        }
        return largest * std::pow(sum, 1 / power);
    }

    /// A length in each lane, from gap(axis), to within about dims + 30 roundings.
    template <class V, class Gap>
    V lengths(Index dims, const Gap& gap) const {
        using T = simd::Scalar<V>;
        const auto p = static_cast<T>(power);
        V largest{}, sum{};
        for (Index axis = 0; axis < dims; ++axis) largest = simd::max(largest, gap(axis));
        const V divisor = simd::max(largest, simd::broadcast(std::numeric_limits<T>::min()));
        for (Index axis = 0; axis < dims; ++axis) {
            sum += simd::exp(p * simd::log(gap(axis) / divisor + 0));  // The log must not see -0.
        }
        return largest * simd::exp(simd::log(sum) / p);
    }
};

}  // namespace starfold
