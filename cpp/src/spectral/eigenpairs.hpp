// Eigenvalues and eigenvectors of symmetric matrices.
#pragma once

#include "linalg/dense.hpp"
#include "starfold/eigsh.hpp"

namespace starfold {

/// The `count` eigenpairs from number `first` on, counted from the largest, of a finite matrix of
/// which only the lower triangle is read. Largest first. It takes about size^3 operations.
/// With a `least_share`, only values above that share of the largest come, which for a matrix of
/// low rank takes far fewer.
Eigenpairs dense_eigenpairs(Dense<double> matrix, Index first, Index count, Job& job,
                            double least_share = 0);

/// Eigenpairs by restarted block Lanczos, most wanted first. An operator that is too small for
/// that to pay is written out and solved whole. The operator may itself use `job`.
/// With a positive definite `metric` M, it is symmetric, and the vectors orthonormal, under x'My.
Eigenpairs lanczos(const SymmetricOperator& matrix, const LanczosOptions& options, Job& job,
                   const SymmetricOperator* metric = nullptr);

/// Sets each value to its vector's Rayleigh quotient, and each residual to the true one.
void measure(Eigenpairs& pairs, const SymmetricOperator& matrix, const SymmetricOperator* metric,
             Job& job);

/// Higher for a value that is more wanted.
double merit(Spectrum which, double value);

/// The `count` most wanted pairs, in that order.
Eigenpairs best_of(const Eigenpairs& pairs, Spectrum which, Index count);

/// Puts more pairs after the first.
void append(Eigenpairs& pairs, const Eigenpairs& more);

/// Flips a vector so that its entry of the largest size, or the first of several, is positive.
/// Both solvers do so.
void fix_sign(double* vector, Index size);

}  // namespace starfold
