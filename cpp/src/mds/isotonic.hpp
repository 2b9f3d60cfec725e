// Isotonic regression. The best rising fit to a sequence is the slope of the lower convex hull of
// its running sums.
#pragma once

#include <algorithm>

#include "starfold/array.hpp"

namespace starfold {

/// The sum of the first `count` values.
struct Knot {
    double count, sum;
};

inline double slope(Knot a, Knot b) { return (b.sum - a.sum) / (b.count - a.count); }

/// Whether the slope rises at b.
inline bool is_corner(Knot a, Knot b, Knot c) {
    return (b.sum - a.sum) * (c.count - b.count) < (c.sum - b.sum) * (b.count - a.count);
}

/// Moves the knots of the hull to the front, and returns their number.
inline Index keep_hull(Knot* knots, Index size) {
    // Among noisy values, a sweep that takes no branch drops about half of the knots.
    for (Index before = 2 * size; size > 8 && 4 * size < 3 * before;) {
        before = std::exchange(size, 1);
        Knot a = knots[0], b = knots[1];
        for (Index i = 2; i < before; ++i) {
            const Knot c = knots[i];
            knots[size] = b;
            size += is_corner(a, b, c);
            a = b, b = c;
        }
        knots[size++] = b;
    }
    Index kept = 0;
    for (Index i = 0; i < size; ++i) {
        while (kept >= 2 && !is_corner(knots[kept - 2], knots[kept - 1], knots[i])) --kept;
        knots[kept++] = knots[i];
    }
    return kept;
}

/// Writes the fitted values from number `first` on. Those before the hull begins are zero.
inline void read_slopes(const Array<Knot>& hull, Index first, Index count, double* values) {
    auto next = std::upper_bound(hull.begin(), hull.end(), first,
                                 [](Index i, Knot knot) { return i < knot.count; });
    for (Index i = 0; i < count; ++next) {
        const double value = next == hull.begin() ? 0 : slope(next[-1], *next);
        for (const Index end = std::min<Index>(count, next->count - first); i < end; ++i)
            values[i] = value;
    }
}

}  // namespace starfold
