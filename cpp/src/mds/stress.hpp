// The two kinds of stress that SMACOF lowers.
#pragma once

#include <memory>

#include "neighbors/pair_table.hpp"

namespace starfold {

/// Added to squared distances, in units in which the map is about 1 across, so that coincident
/// points push each other nowhere, rather than by 0 / 0.
inline constexpr double least_square = 1e-200;

/// The sum, over pairs, of (distance - disparity)^2.
class Stress {
public:
    virtual ~Stress() = default;

    /// Returns the stress of a map, and sets each row of `pushes` to the sum, over the others, of
    /// the disparity times the unit vector from them. Over the number of rows, that is the next
    /// map (Guttman's transform). Step 0 begins anew.
    virtual double evaluate(const Dense<double>& map, Index step, Dense<double>& pushes) = 0;

    /// The length, in the answer's units, that counts as 1 in these maps.
    virtual double unit() const { return 1; }
    /// As in MdsResult.
    virtual Array<double> curve() const { return {}; }
};

/// The disparities are the dissimilarities.
std::unique_ptr<Stress> metric_stress(const PairTable& dissimilarities, Job& job);

/// They are the rising function of those that best fits the distances of the step before, scaled
/// to a mean square of 1. A zero stays zero.
std::unique_ptr<Stress> ordinal_stress(const PairTable& dissimilarities, Job& job);

}  // namespace starfold
