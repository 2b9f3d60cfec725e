// Direct solution of linear systems, sparse or dense, definite or not.
#pragma once

#include "sparse/front.hpp"
#include "sparse/front_tree.hpp"

namespace starfold {

/// The multifrontal L D L' of matrix - shift * I, of which only the lower triangle is read.
/// Given a tree of the whole matrix, it is L D U. That takes the pivots as they come, so is only as
/// stable as the matrix happens to allow, and the caller must check what it gives.
///
/// If the shift is an eigenvalue, a pivot of the size of rounding stands in for zero. Solutions
/// are then huge but finite along the eigenvector, as inverse iteration needs them.
/// @throws std::invalid_argument for a value that is not finite.
/// @throws OutOfMemory, before allocating, if the factor would not fit.
class Factorization {
public:
    /// The offsets and columns must be valid.
    Factorization(SparseView matrix, double shift, Job& job)
        : Factorization(matrix, FrontTree::of(matrix, job), shift, job) {}
    /// The same, for a caller that has looked at the cost first.
    Factorization(SparseView matrix, FrontTree tree, double shift, Job& job);
    Factorization(MatrixView<double> matrix, double shift, Job& job);

    Index size() const { return tree_.number_of.size(); }

    /// Solves for `count` vectors, which lie one after another, as their solutions will. The two
    /// may be the same memory. No solution depends on the other vectors.
    void solve(const double* vectors, Index count, double* solutions, Job& job,
               bool transposed = false) const;

private:
    FrontTree tree_;
    std::vector<Front> fronts_;
};

}  // namespace starfold
