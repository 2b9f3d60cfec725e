// The arithmetic of each linkage.
#pragma once

#include <cmath>

#include "base/simd.hpp"
#include "linalg/frame.hpp"
#include "starfold/linkage.hpp"

namespace starfold {

/// Whether the method is defined by the groups' centres. These work on squared distances.
inline bool has_centers(Linkage method) { return method >= Linkage::ward; }

/// Whether a merged group is never nearer to a third than both its halves were. Then heights
/// ascend, and two groups that are each other's nearest may merge at any time (Bruynooghe 1977).
inline bool is_reducible(Linkage method) { return method <= Linkage::ward; }

/// How groups a and b make one.
struct MergeRule {
    Linkage method;
    double size_a, size_b;
    double between;  ///< Their distance.
    double share_b =
        method == Linkage::weighted || method == Linkage::median ? 0.5 : size_b / (size_a + size_b);

    /// Written so that equal values stay equal, and ties survive rounding.
    template <class V>
    V mean(V of_a, V of_b) const {
        return of_a + share_b * (of_b - of_a);
    }

    /// Its distance from a group of that size, by Lance and Williams's recurrence.
    template <class V>
    V distance(V to_a, V to_b, V size) const {
        if (method == Linkage::complete) return simd::max(to_a, to_b);
        if (!has_centers(method)) return mean(to_a, to_b);
        if (method != Linkage::ward) return mean(to_a, to_b) - share_b * (1 - share_b) * between;
        return to_a + ((size_b + size) * (to_b - to_a) + size * (to_a - between)) /
                          (size_a + size_b + size);
    }
};

/// The power of two that takes `largest` to about 2^400. Squares then have room above them for
/// sums and sizes, and the most room below.
inline double scale_for_squares(double largest) {
    return largest > 0 ? std::ldexp(1.0, std::min(400 - std::ilogb(largest), 1000)) : 1;
}

/// A frame in which centres can be averaged and their distances squared. It rounds no row: a column
/// is shifted only if its values are within a factor of two, where subtraction is exact.
Frame exact_frame(const Rows& rows, Job& job);

/// The rows in that frame, one after another.
Array<double> rows_in_frame(const Rows& rows, const Frame& frame, Job& job);

inline double least_of_64(const double* values) {
    simd::Doubles low = simd::load(values);
    for (int i = 0; i < 64; i += simd::lanes<double>) low = simd::min(low, simd::load(values + i));
    return simd::fold<double>(low, [](auto a, auto b) { return simd::min(a, b); });
}

/// The part of a group's size that its distances depend on: the squared distance between two groups
/// is that of their centres, over the sum of their lightnesses.
inline double lightness(Linkage method, double size) {
    return method == Linkage::ward ? 0.5 / size : 0.5;
}

}  // namespace starfold
