// From sums of products to principal axes.
#pragma once

#include "linalg/dense.hpp"
#include "starfold/pca.hpp"

namespace starfold {

/// The leading eigenvectors of a whole scatter matrix, with their eigenvalues as the variances.
Pca axes_of_scatter(MatrixView<double> sums, Index count, Job& job);

/// The same for X'X, by way of X X', for rows that are fewer than their columns.
Pca axes_of_rows(Dense<double> rows, Index count, Job& job);

}  // namespace starfold
