// From sums of products to principal axes.
#pragma once

#include "linalg/dense.hpp"
#include "starfold/pca.hpp"

namespace starfold {

/// The leading eigenvectors of a whole scatter matrix, with their eigenvalues as the variances.
/// With a `fraction`, they may stop short of `count` once they hold more of the trace than that.
Pca axes_of_scatter(MatrixView<double> sums, Index count, Job& job, double fraction = 0);

/// The same for X'X, by way of X X', for rows that are fewer than their columns.
Pca axes_of_rows(Dense<double> rows, Index count, Job& job, double fraction = 0);

}  // namespace starfold
