#pragma once

#include "base/parallel.hpp"
#include "starfold/eigsh.hpp"

namespace starfold {

/// Checks that the matrix is square, finite and symmetric. Borrows it and the job.
SymmetricOperator checked_operator(const SymmetricMatrix& matrix, const char* name, Job& job);

/// The inverse of matrix - shift * mass, for checked matrices. No mass is the identity.
SymmetricOperator shifted_inverse(const SymmetricMatrix& matrix, double shift,
                                  const SymmetricMatrix* mass, Index size, Job& job);

}  // namespace starfold
