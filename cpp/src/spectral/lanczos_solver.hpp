// Block Lanczos with thick restarts (Wu & Simon 2000), which equal ARPACK's implicit ones.
#pragma once

#include <cmath>

#include "spectral/basis.hpp"
#include "spectral/eigenpairs.hpp"

namespace starfold {

class LanczosSolver {
public:
    /// Is shown all the pairs of V'AV when the basis V first fills, and may end the run there.
    using Verdict = std::function<bool(const Eigenpairs&)>;

    LanczosSolver(const SymmetricOperator& matrix, const SymmetricOperator* metric, Job& job)
        : matrix_(matrix), metric_(metric), size_(matrix.size), job_(job) {}

    /// The wanted pairs, with up to `block` copies of a value. Those that are plainly of less merit
    /// than `bar` need not converge.
    Eigenpairs iterate(const LanczosOptions& options, Index block, double bar,
                       const Verdict& gives_way = {});

    /// The residual at which a pair has converged.
    double allowance(const LanczosOptions& options, double value) const {
        return std::max(options.tolerance * std::abs(value), matrix_.rounding * norm_);
    }

    /// For a search among the vectors that an earlier run left, which say nothing of its rounding.
    void assume_norm(double norm) { norm_ = norm; }

    /// Whether the last run wrote the operator out, and so can have missed nothing.
    bool was_whole() const { return is_whole_; }

private:
    /// Multiplies, and if squares of the products could overflow or vanish, scales them.
    void apply(const double* vectors, Index count, double* products);
    void start(Basis& basis, const LanczosOptions& options, Index block);
    /// The eigenpairs of the first `count` rows and columns of V'AV, most wanted first.
    Eigenpairs ritz_pairs(const Dense<double>& projected, Index count, Spectrum which);
    /// The same for a first block that spans the whole space, and is followed by its products.
    Eigenpairs whole_pairs(Basis& basis, const LanczosOptions& options);
    Eigenpairs finish(Basis& basis, Eigenpairs ritz, const LanczosOptions& options, Index products);

    const SymmetricOperator& matrix_;
    const SymmetricOperator* metric_;
    Index size_;
    Job& job_;
    double scale_ = 0, norm_ = 0;
    bool is_whole_ = false;
};

}  // namespace starfold
