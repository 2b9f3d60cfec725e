#include "lle/cheapest_maps.hpp"

#include <cmath>

#include "linalg/vectors.hpp"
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
/// apart. `alignment` gives its lower triangle, and a product with it costs as so many `entries`
/// do.
Eigenpairs without_factor(const std::function<SparseRows()>& alignment, double entries,
                          const FrontTree& tree, LanczosOptions wanted, Job& job) {
    constexpr double operations_per_entry = 20, trial_restarts = 12, most_restarts = 500;
    wanted.which = Spectrum::smallest, wanted.basis = 2 * wanted.count + 40;
    entries += 1.0 * wanted.basis * tree.number_of.size();
    const double restarts =
        tree.operations / 4 / (operations_per_entry * entries * wanted.basis / 2);
    if (restarts < trial_restarts) return {{}, {}, {}, false};
    const SparseRows whole = mirrored(alignment());
    job.stage("Eigenvectors");
    const SymmetricOperator matrix = sparse_operator(whole.view(), job);
    wanted.max_restarts = trial_restarts;
    Eigenpairs trial = lanczos(matrix, wanted, job);
    // If the lowest value cannot yet be told from zero, the values crowd there.
    if (trial.converged || trial.residuals[0] > trial.values[0]) return trial;
    wanted.start = trial.vectors, wanted.max_restarts = std::min(restarts, most_restarts);
    return lanczos(matrix, wanted, job);
}

Factorization lifted_factor(const SparseRows& matrix, FrontTree tree, Job& job) {
    require_memory(tree.bytes, "the factor of the alignment matrix",
                   "fit a sample of the rows and transform the rest, or take fewer neighbours");
    return {matrix.view(), std::move(tree), -lift, job};
}

/// Lanczos on the inverse, whose largest eigenvalues stand far apart.
Eigenpairs with_factor(const SparseRows& alignment, FrontTree tree, const LanczosOptions& wanted,
                       Job& job) {
    const Factorization factor = lifted_factor(alignment, std::move(tree), job);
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

/// The length of R x over that of x.
double stretch(SparseView residuals, const double* x, Job& job) {
    const auto add_rows = [&](Index begin, Index end, double* squares) {
        for (Index i = begin; i < end; ++i) {
            double sum = 0;
            for (Index e = residuals.offsets[i]; e < residuals.offsets[i + 1]; ++e)
                sum += residuals.values[e] * x[residuals.columns[e]];
            squares[0] += sum * sum, squares[1] += x[i] * x[i];
        }
    };
    const Array<double> squares = job.sum(residuals.size, light_grain / 4, 2, add_rows);
    return std::sqrt(squares[0] / squares[1]);
}

/// The same for R'R, from a factor of R. That links only neighbours, and not their neighbours, so
/// is far sparser. Among vectors of zero mean, the inverse is R^-1 P R'^-1, where P takes away the
/// part along R'^-1 1. The result counts as converged only if its maps cost what it says.
Eigenpairs with_root_factor(const SparseRows& residuals, FrontTree tree,
                            const LanczosOptions& wanted, Job& job) {
    const Index size = residuals.size();
    const Factorization factor = lifted_factor(residuals, std::move(tree), job);
    job.stage("Eigenvectors");
    Array<double> null(size);
    factor.solve(wanted.known.data, 1, null.data(), job, true);
    const double square = dot(null.data(), null.data(), size);
    if (!(square > 0 && square < 1e60)) return {{}, {}, {}, false};
    const auto remove = [&](const double* axis, double length, double* vectors, Index count) {
        job.for_each(count, grain_for(size), [&](Index v) {
            double* const x = vectors + v * size;
            const double part = dot(x, axis, size) / length;
            for (Index i = 0; i < size; ++i) x[i] -= part * axis[i];
        });
    };
    SymmetricOperator inverse{size};
    inverse.apply = [&](const double* vectors, Index count, double* products) {
        factor.solve(vectors, count, products, job, true);
        remove(null.data(), square, products, count);
        factor.solve(products, count, products, job);
        remove(wanted.known.data, 1, products, count);
    };
    inverse.cost = 100.0 * residuals.values.size();
    Eigenpairs pairs = lanczos(inverse, wanted, job);
    // One more step clears the maps of the rough parts that would outweigh so small a cost.
    Array<double> smooth(pairs.vectors.size());
    inverse.apply(pairs.vectors.data(), wanted.count, smooth.data());
    for (Index v = 0; v < wanted.count; ++v) {
        const double found = stretch(residuals.view(), &smooth[v * size], job);
        const double miss = std::abs(found - 1 / std::sqrt(pairs.values[v]));
        pairs.converged &= miss <= std::max(wanted.tolerance, 1e-5) * found + 10 * lift;
        pairs.values[v] = found * found;
    }
    return pairs;
}

}  // namespace

Eigenpairs cheapest_maps(const Patches& patches, std::vector<Penalty> penalties, Index count,
                         const LleOptions& options, Job& job) {
    const Array<double> constant(patches.size(), 1 / std::sqrt(patches.size()));
    LanczosOptions wanted{count, Spectrum::largest, options.tolerance, options.max_restarts};
    wanted.seed = options.seed, wanted.known = constant;
    const auto align = [&] { return alignment_of(patches, penalties, job); };
    if (options.method == LleMethod::standard) {
        const SparseRows residuals = residuals_of(patches, penalties, job);
        FrontTree tree = FrontTree::of(residuals.view(), job, Part::whole);
        // These values nearly always crowd, and then each step is a filter of many products.
        Eigenpairs pairs =
            without_factor(align, 100.0 * residuals.values.size(), tree, wanted, job);
        if (!pairs.converged) pairs = with_root_factor(residuals, std::move(tree), wanted, job);
        if (pairs.converged) return pairs;
    }
    const SparseRows alignment = align();
    penalties = std::vector<Penalty>();
    FrontTree tree = FrontTree::of(alignment.view(), job);
    Eigenpairs pairs =
        without_factor([&] { return alignment; }, alignment.values.size(), tree, wanted, job);
    if (pairs.converged) return pairs;
    return with_factor(alignment, std::move(tree), wanted, job);
}

}  // namespace starfold
