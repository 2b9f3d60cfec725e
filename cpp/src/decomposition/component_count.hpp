// How many components to find, and how many to keep.
#pragma once

#include "starfold/pca.hpp"

namespace starfold {

/// Checks the choice, and returns how many components must be found to make it.
Index components_needed(const ComponentCount& keep, Index rows, Index dims);

/// The fewest of the `variances` that make up more than that share of `total`, or else all.
Index count_for_fraction(VectorView<double> variances, double total, double fraction);

/// Turns the sums of squares in `found` into variances, and keeps the components that are wanted.
Pca keep_components(Pca found, const ComponentCount& keep, Index rows);

}  // namespace starfold
