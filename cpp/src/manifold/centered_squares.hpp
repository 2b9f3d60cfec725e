#pragma once

#include "base/rows.hpp"
#include "linalg/dense.hpp"

namespace starfold {

/// Returns the mean.
double subtract_mean(double* values, Index size);

/// The inner products that symmetric distances imply, -J (D / unit)^2 J / 2, where J subtracts the
/// mean. Its products square the distances as they read them, so it takes no memory of its own.
struct CenteredSquares {
    Rows distances;
    double unit;

    Index size() const { return row_count(distances); }
    /// As SymmetricOperator::apply. It reads the lower triangle only.
    void apply(const double* vectors, Index count, double* products, Job& job) const;
    Dense<double> written_out(Job& job) const;
    /// The sum of the squares of the cells.
    double squared_norm(Job& job) const;
};

}  // namespace starfold
