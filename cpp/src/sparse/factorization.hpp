// Direct solution of symmetric systems, sparse or dense, definite or not.
#pragma once

#include "sparse/front.hpp"
#include "sparse/front_tree.hpp"

namespace starfold {

/// The multifrontal L D L' of matrix - shift * I, of which only the lower triangle is read.
///
/// If the shift is an eigenvalue, a pivot of the size of rounding stands in for zero. Solutions
/// are then huge but finite along the eigenvector, as inverse iteration needs them.
/// @throws std::invalid_argument for a value that is not finite.
/// @throws OutOfMemory, before allocating, if the factor would not fit.
class SymmetricFactorization {
public:
    /// The offsets and columns must be valid.
    SymmetricFactorization(SparseView matrix, double shift, Job& job)
        : SymmetricFactorization(matrix, FrontTree::of(matrix, job), shift, job) {}
    /// The same, for a caller that has looked at the cost first.
    SymmetricFactorization(SparseView matrix, FrontTree tree, double shift, Job& job);
    SymmetricFactorization(MatrixView<double> matrix, double shift, Job& job);

    Index size() const { return tree_.number_of.size(); }

    /// Solves for `count` vectors, which lie one after another, as their solutions will. The two
    /// may be the same memory. No solution depends on the other vectors.
    void solve(const double* vectors, Index count, double* solutions, Job& job) const;

private:
    FrontTree tree_;
    std::vector<Front> fronts_;
};

}  // namespace starfold
