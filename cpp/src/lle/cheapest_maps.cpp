#include <cmath>

#include "lle/alignment.hpp"
#include "sparse/factorization.hpp"
#include "spectral/eigenpairs.hpp"
#include "spectral/operators.hpp"

namespace starfold {
namespace {

/// Entries are of the order of 1, so this lifts the null space just clear of their rounding.
constexpr double lift = 1e-13;

/// Lanczos on the matrix itself, for about a quarter of the time that factorising it would take.
/// With many intrinsic dimensions the factor is nearly dense, but the eigenvalues may be well
/// apart.
Eigenpairs without_factor(const Alignment& alignment, double operations, LanczosOptions wanted,
                          Job& job) {
    constexpr double operations_per_entry = 20, trial_restarts = 12, most_restarts = 500;
    wanted.which = Spectrum::smallest, wanted.basis = 2 * wanted.count + 40;
    const double entries = alignment.values.size() + 1.0 * wanted.basis * alignment.size();
    const double restarts = operations / 4 / (operations_per_entry * entries * wanted.basis / 2);
    if (restarts < trial_restarts) return {{}, {}, {}, false};
    job.stage("Eigenvectors");
    const Alignment whole = alignment.mirrored();
    const SymmetricOperator matrix = sparse_operator(whole.view(), job);
    wanted.max_restarts = trial_restarts;
    Eigenpairs trial = lanczos(matrix, wanted, job);
    // If the lowest value cannot yet be told from zero, the values crowd there.
    if (trial.converged || trial.residuals[0] > trial.values[0]) return trial;
    wanted.start = trial.vectors, wanted.max_restarts = std::min(restarts, most_restarts);
    return lanczos(matrix, wanted, job);
}

/// Lanczos on the inverse, whose largest eigenvalues stand far apart.
Eigenpairs with_factor(const Alignment& alignment, FrontTree tree, const LanczosOptions& wanted,
                       Job& job) {
    require_memory(tree.bytes, "the factor of the alignment matrix",
                   "fit a sample of the rows and transform the rest, or take fewer neighbours");
    const SymmetricFactorization factor(alignment.view(), std::move(tree), -lift, job);
    SymmetricOperator inverse{alignment.size()};
    inverse.apply = [&](const double* vectors, Index count, double* products) {
        factor.solve(vectors, count, products, job);
    };
    inverse.cost = 20.0 * alignment.values.size();
    job.stage("Eigenvectors");
    Eigenpairs pairs = lanczos(inverse, wanted, job);
    for (double& value : pairs.values) value = 1 / value - lift;
    return pairs;
}

}  // namespace

Eigenpairs cheapest_maps(const Alignment& alignment, Index count, const LleOptions& options,
                         Job& job) {
    const Array<double> constant(alignment.size(), 1 / std::sqrt(alignment.size()));
    LanczosOptions wanted{count, Spectrum::largest, options.tolerance, options.max_restarts};
    wanted.seed = options.seed, wanted.known = constant;
    FrontTree tree = FrontTree::of(alignment.view(), job);
    Eigenpairs pairs = without_factor(alignment, tree.operations, wanted, job);
    if (pairs.converged) return pairs;
    return with_factor(alignment, std::move(tree), wanted, job);
}

}  // namespace starfold
