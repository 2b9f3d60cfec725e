#pragma once

#include "linalg/dense.hpp"
#include "linalg/frame.hpp"
#include "neighbors/kd_tree.hpp"

namespace starfold {

/// The mean and the deviation of the square distance from a query to a leaf's points.
///
/// With u and x taken from the leaf's mean, |u - x|^2 = |u|^2 - 2 u.x + |x|^2. Its mean is |u|^2
/// plus that of |x|^2, and its variance about 4 |u|^2 s^2 plus that of |x|^2, where s^2 is the
/// leaf's variance along a typical direction. In many dimensions that tells far more than a box.
struct LeafMoments {
    /// All in the tiles' unit.
    LeafMoments(const KdTree& tree, Job& job);

    /// Each takes |u|^2, or a vector of them.
    template <class V>
    V mean(Id leaf, V square) const {
        return square + spreads[leaf];
    }
    template <class V>
    V variance(Id leaf, V square) const {
        return square * slopes[leaf] + floors[leaf];
    }

    Frame frame;
    Dense<float> centers;  ///< The means, in the frame.
    Dense<float>
        columns;  ///< Their transpose. It and the arrays below are padded to whole vectors.
    Array<float> spreads, slopes, floors;
};

/// The mean less so many deviations: about as near as the leaf's nearest point is likely to be.
inline simd::Floats likely_nearest(simd::Floats mean, simd::Floats variance, float deviations) {
    // What overflowed is taken as near.
    return simd::max(mean - deviations * simd::sqrt(variance), simd::broadcast(-1e30f));
}

}  // namespace starfold
