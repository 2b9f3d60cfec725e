#pragma once

#include "linalg/dense.hpp"

namespace starfold {

/// Replaces `targets` by the solution of (kernel + penalty I) X = targets, by blocked Cholesky.
/// Throws if that matrix is not positive definite.
void solve_ridge(Dense<double> kernel, double penalty, Dense<double>& targets, Job& job);

}  // namespace starfold
