// From sums of products to principal axes.
#pragma once

#include "linalg/dense.hpp"
#include "starfold/pca.hpp"

namespace starfold {

/// Checks the choice, and returns how many components must be found to make it.
Index components_needed(const ComponentCount& keep, Index rows, Index dims);

/// The fewest of the `variances` that make up more than that share of `total`, or else all.
Index count_for_fraction(VectorView<double> variances, double total, double fraction);

/// The leading eigenvectors of a whole scatter matrix, with their eigenvalues as the variances.
Pca axes_of_scatter(MatrixView<double> sums, Index count, Job& job);

/// The same for X'X, by way of X X', for rows that are fewer than their columns.
Pca axes_of_rows(Dense<double> rows, Index count, Job& job);

/// Turns the sums of squares in `found` into variances, and keeps the components that are wanted.
Pca keep_components(Pca found, const ComponentCount& keep, Index rows);

}  // namespace starfold
