// The two halves of the dense eigensolver.
#pragma once

#include "linalg/dense.hpp"

namespace starfold {

/// A = Q T Q', with T tridiagonal and Q a product of reflections (Householder).
class Tridiagonal {
public:
    /// Of the lower triangle of `matrix` times `scale`, which should bring its cells to about 1.
    /// It ends early if all that remains is below `negligible` times the norm. T is then the last
    /// rows and columns only.
    Tridiagonal(const Dense<double>& matrix, double scale, double negligible, Job& job);

    /// Turns eigenvectors of T, each at the end of a row of zeros, into those of A.
    void restore(Dense<double>& vectors, Job& job) const;

    std::vector<double> diagonal, beside;

private:
    Dense<double> cells_;  // Row i ends up as the u of the reflection I - u u' that cleared it.
};

/// Up to this size, dividing costs more than it saves.
inline constexpr int small_tridiagonal = 32;

/// As divide_and_conquer, into `vectors`.
void solve_small_tridiagonal(double* diagonal, const double* beside, Slab<double> vectors);

/// Replaces `diagonal` by the eigenvalues, in no order, and returns their vectors, one a row.
Dense<double> divide_and_conquer(std::vector<double>& diagonal, const std::vector<double>& beside,
                                 Job& job);

}  // namespace starfold
