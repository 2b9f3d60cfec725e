// Inverses of symmetric positive definite matrices. All are square and row-major.
#pragma once

#include "base/parallel.hpp"

namespace starfold {

/// Finds the upper triangular F for which F F' is the inverse of `matrix`.
/// Returns false if `matrix` is not positive definite.
bool inverse_cholesky(const double* matrix, Index size, double* factor, Job& job);

/// F F', for an upper triangular F.
void times_own_transpose(const double* factor, Index size, double* product, Job& job);

}  // namespace starfold
