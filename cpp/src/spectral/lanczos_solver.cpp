#include "spectral/lanczos_solver.hpp"

#include <cmath>

#include "base/check.hpp"

namespace starfold {

void LanczosSolver::apply(const double* vectors, Index count, double* products) {
    matrix_.apply(vectors, count, products);
    if (scale_ == 0) {
        double largest = 0;
        for (Index i = 0; i < count * size_; ++i)
            largest = std::max(largest, std::abs(products[i]));
        const bool extreme = largest > 1e60 || (largest < 1e-60 && largest > 1e-300);
        scale_ = extreme ? std::ldexp(1.0, -std::ilogb(largest)) : 1;
    }
    for (Index i = 0; scale_ != 1 && i < count * size_; ++i) products[i] *= scale_;
}

Eigenpairs LanczosSolver::ritz_pairs(const Dense<double>& projected, Index count, Spectrum which) {
    Dense<double> corner(count, count);
    for (Index i = 0; i < count; ++i) std::copy_n(projected.row(i), i + 1, corner.row(i));
    Eigenpairs pairs = dense_eigenpairs(std::move(corner), 0, count, job_);
    for (double& value : pairs.values) norm_ = std::max(norm_, std::abs(value /= scale_));
    return best_of(pairs, which, count);
}

Eigenpairs LanczosSolver::iterate(const LanczosOptions& options, Index block, double bar,
                                  const Verdict& gives_way) {
    const Index count = options.count, known = options.known.size / size_;
    Index most = std::max({2 * count + 4 * block, count + 10 * block, Index{36}});
    if (options.basis) most = std::max(options.basis, count + 2 * block);
    is_whole_ = most + block + (options.basis ? 0 : most / 2) >= size_ - known;
    if (is_whole_) block = most = size_ - known;
    Basis basis(known + most + block, size_, metric_, Random(options.seed), job_);
    std::copy(options.known.begin(), options.known.end(), basis.row(0));
    start(basis, options, block);

    Dense<double> projected(most, most);
    const Index max_restarts = options.max_restarts ? options.max_restarts : 10 * size_;
    const double cost = matrix_.cost ? matrix_.cost : 0.25 * size_ * size_;
    double work = 0, progress = 0, least_excess = infinity;
    Index patience = 0;  // The fill at which a run that has stopped gaining is given up.
    job_.reach(0);
    for (Index done = 0, near = 0, fills = 0, products = 0;;) {
        const Index first = known + done, next = first + block;
        apply(basis.row(first), block, basis.row(next));
        products += block;
        if (is_whole_) return finish(basis, whole_pairs(basis, options), options, products);
        const Dense<double> parts = basis.orthonormalize(next, block, known + near);
        for (Index v = 0; v < block; ++v)
            std::copy_n(parts.row(v) + known, done + v + 1, projected.row(done + v));
        near = done, done += block;

        // Convergence is tested when that costs less than the steps since the last test.
        // The basis varies in length, as a fixed one can fall in step with a few tight clusters.
        const bool is_full = done + block * (1 + fills % 3) > most;
        work += block * (cost + 1.0 * size_ * done);
        if (!is_full && (done < count || work < 3.0 * done * done * (done + 300))) continue;
        work = 0;
        Eigenpairs ritz = ritz_pairs(projected, done, options.which);
        double excess = 1;  // Of the worst residual over its allowance.
        for (Index i = 0; i < count; ++i) {
            // A V y - lambda V y is what the last block's products have in the new block.
            double square = 0;
            for (Index j = 0; j < block; ++j) {
                double part = 0;
                for (Index v = j; v < block; ++v)
                    part += ritz.vectors[i * done + near + v] * parts.row(v)[next + j];
                square += part * part;
            }
            ritz.residuals[i] = std::sqrt(square) / scale_;
            const double shortfall = bar - merit(options.which, ritz.values[i]);
            const double allowed = std::max(allowance(options, ritz.values[i]), 1e-3 * shortfall);
            if (ritz.residuals[i] > allowed)
                excess = std::max(excess, ritz.residuals[i] / (allowed + 1e-300)),
                ritz.converged = false;
        }
        job_.reach(progress =
                       std::max(progress, 1 + std::log(excess) / std::log(matrix_.rounding / 2)));
        if (excess < 0.9 * least_excess) least_excess = excess, patience = 4 * fills + 1000;
        if (ritz.converged || (is_full && ++fills >= std::min(max_restarts, patience)))
            return finish(basis, std::move(ritz), options, products);
        if (!is_full) continue;
        if (fills == 1 && gives_way && gives_way(ritz))
            return finish(basis, std::move(ritz), options, products);

        const Index kept = count + (most - block - count) * 2 / 5;
        basis.combine(known, {ritz.vectors.data(), kept, done, done});
        std::copy_n(basis.row(next), block * size_, basis.row(known + kept));
        for (Index i = 0; i < kept; ++i) {
            std::fill_n(projected.row(i), i, 0.0);
            projected.row(i)[i] = ritz.values[i] * scale_;
        }
        near = 0, done = kept;
    }
}

void LanczosSolver::start(Basis& basis, const LanczosOptions& options, Index block) {
    const Index known = options.known.size / size_;
    if (block == size_ && !metric_) {
        std::fill_n(basis.row(0), size_ * size_, 0.0);
        for (Index i = 0; i < size_; ++i) basis.row(i)[i] = 1;
        return;
    }
    const Index given = std::min(block, options.start.size / size_);
    std::copy_n(options.start.data, given * size_, basis.row(known));
    for (Index v = given; v < block; ++v) basis.randomize(known + v);
    basis.orthonormalize(known, block, known);
}

Eigenpairs LanczosSolver::whole_pairs(Basis& basis, const LanczosOptions& options) {
    const Index known = options.known.size / size_, rest = size_ - known;
    Dense<double> projected;
    projected.rows = projected.cols = rest;
    projected.values = known || metric_
                           ? basis.inner_products(basis.rows(size_, rest), basis.rows(known, rest))
                           : Array<double>(basis.row(size_), basis.row(2 * size_));
    return ritz_pairs(projected, rest, options.which);
}

Eigenpairs LanczosSolver::finish(Basis& basis, Eigenpairs ritz, const LanczosOptions& options,
                                 Index products) {
    const Index known = options.known.size / size_, count = options.count;
    const Index done = ritz.values.size();
    basis.combine(known, {ritz.vectors.data(), count, done, done});
    ritz.vectors.assign(basis.row(known), basis.row(known + count));
    ritz.values.resize(count), ritz.residuals.resize(count), ritz.products = products;
    job_.for_each(count, grain_for(size_),
                  [&](Index i) { fix_sign(&ritz.vectors[i * size_], size_); });
    return ritz;
}

}  // namespace starfold
