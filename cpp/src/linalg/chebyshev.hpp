#pragma once

#include <cmath>

#include "base/parallel.hpp"
#include "starfold/eigsh.hpp"

namespace starfold {

/// A polynomial that stays within 1 on an interval, and outside it grows as fast as any can. In a
/// matrix it keeps the eigenvectors, and makes several cheap products do for one Lanczos step.
class Chebyshev {
public:
    /// It is positive beyond `near` and negative beyond `far`, and at most about 100 at `reach`.
    Chebyshev(double far, double near, double reach);

    /// Odd; 1 if nothing is to be gained.
    int degree() const { return degree_; }

    double width() const { return 2 * std::abs(half_width_); }

    /// Borrows the matrix and the job.
    SymmetricOperator of(const SymmetricOperator& matrix, Job& job) const;

private:
    double middle_, half_width_;
    int degree_ = 1;
};

}  // namespace starfold
