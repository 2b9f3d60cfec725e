// Block Lanczos with thick restarts (Wu & Simon 2000), which equal ARPACK's implicit ones.
#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "linalg/basis.hpp"
#include "linalg/eigenpairs.hpp"
#include "linalg/vectors.hpp"

namespace starfold {
namespace {

/// Higher for a value that is more wanted.
double merit(Spectrum which, double value) {
    if (which == Spectrum::largest_magnitude) return std::abs(value);
    if (which == Spectrum::smallest_magnitude) return -std::abs(value);
    return which == Spectrum::largest ? value : -value;
}

class Solver {
public:
    Solver(const SymmetricOperator& matrix, const SymmetricOperator* metric, Job& job)
        : matrix_(matrix), metric_(metric), size_(matrix.size), job_(job) {}

    /// The wanted pairs, with every copy of a repeated value.
    Eigenpairs solve(LanczosOptions options) {
        Index block = std::max<Index>(matrix_.block, 2);
        const Index count = options.count;
        const auto merit_of = [&](double value) { return merit(options.which, value); };
        Eigenpairs pairs = iterate(options, block, -infinity);
        if (is_whole_ || !pairs.converged) return pairs;
        // A block finds only as many copies of a value as it has vectors. If it found that many,
        // fresh blocks search what is orthogonal to the answer, until they bring nothing better.
        const auto is_apart = [&](double better, double worse) {
            return merit_of(better) - merit_of(worse) > 10 * allowance(options, better);
        };
        bool in_doubt = false;
        for (Index i = 0; i + block < count; ++i) {
            in_doubt |= !is_apart(pairs.values[i], pairs.values[i + block - 1]) &&
                        is_apart(pairs.values[i], pairs.values.back());
        }
        const Array<double> given(options.known.begin(), options.known.end());
        for (; in_doubt && pairs.converged; block = std::min(2 * block, count)) {
            Array<double> known = given;
            known.insert(known.end(), pairs.vectors.begin(), pairs.vectors.end());
            options.known = known, options.start = {}, options.basis = 0;
            options.count = std::min<Index>(block, size_ - known.size() / size_), ++options.seed;
            const Eigenpairs more = iterate(options, block, merit_of(pairs.values.back()));
            Eigenpairs better{{}, {}, {}, more.converged, more.products};
            for (Index i = 0; i < options.count && is_apart(more.values[i], pairs.values.back());
                 ++i) {
                better = best_of(more, options.which, i + 1);
            }
            append(pairs, better);
            pairs = best_of(pairs, options.which, count);
            in_doubt = is_apart(more.values.back(), pairs.values.back());
        }
        return pairs;
    }

private:
    double allowance(const LanczosOptions& options, double value) const {
        return std::max(options.tolerance * std::abs(value), matrix_.rounding * norm_);
    }

    /// Multiplies, and if squares of the products could overflow or vanish, scales them.
    void apply(const double* vectors, Index count, double* products) {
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

    /// The eigenpairs of the first `count` rows and columns of V'AV, most wanted first.
    Eigenpairs ritz_pairs(const Dense<double>& projected, Index count, Spectrum which) {
        Dense<double> corner(count, count);
        for (Index i = 0; i < count; ++i) std::copy_n(projected.row(i), i + 1, corner.row(i));
        Eigenpairs pairs = dense_eigenpairs(std::move(corner), 0, count, job_);
        for (double& value : pairs.values) norm_ = std::max(norm_, std::abs(value /= scale_));
        return best_of(pairs, which, count);
    }

    /// Values that are plainly of less merit than `bar` need not converge.
    Eigenpairs iterate(const LanczosOptions& options, Index block, double bar) {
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
        double work = 0;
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
            const bool is_full = done + block > most;
            work += block * (cost + 1.0 * size_ * done);
            if (!is_full && (done < count || work < 3.0 * done * done * (done + 300))) continue;
            work = 0;
            Eigenpairs ritz = ritz_pairs(projected, done, options.which);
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
                ritz.converged &= ritz.residuals[i] <=
                                  std::max(allowance(options, ritz.values[i]), 1e-3 * shortfall);
            }
            if (ritz.converged || (is_full && ++fills >= max_restarts))
                return finish(basis, std::move(ritz), options, products);
            if (!is_full) continue;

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

    void start(Basis& basis, const LanczosOptions& options, Index block) {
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

    /// For a first block that spans the whole space, and is followed by its products.
    Eigenpairs whole_pairs(Basis& basis, const LanczosOptions& options) {
        const Index known = options.known.size / size_, rest = size_ - known;
        Dense<double> projected;
        projected.rows = projected.cols = rest;
        projected.values = known || metric_ ? basis.inner_products(basis.rows(size_, rest),
                                                                   basis.rows(known, rest))
                                            : Array<double>(basis.row(size_), basis.row(2 * size_));
        return ritz_pairs(projected, rest, options.which);
    }

    Eigenpairs finish(Basis& basis, Eigenpairs ritz, const LanczosOptions& options,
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

    const SymmetricOperator& matrix_;
    const SymmetricOperator* metric_;
    Index size_;
    Job& job_;
    double scale_ = 0, norm_ = 0;
    bool is_whole_ = false;
};

}  // namespace

Eigenpairs best_of(const Eigenpairs& pairs, Spectrum which, Index count) {
    std::vector<Index> order(pairs.values.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
        return merit(which, pairs.values[a]) > merit(which, pairs.values[b]);
    });
    if (which == Spectrum::both_ends)  // These are in ascending order, so the middle goes.
        order.erase(order.begin() + count / 2, order.end() - (count + 1) / 2);
    const Index size = pairs.vectors.size() / pairs.values.size();
    Eigenpairs best{Array<double>(count), Array<double>(count * size), Array<double>(count),
                    pairs.converged, pairs.products};
    for (Index i = 0; i < count; ++i) {
        best.values[i] = pairs.values[order[i]], best.residuals[i] = pairs.residuals[order[i]];
        std::copy_n(&pairs.vectors[order[i] * size], size, &best.vectors[i * size]);
    }
    return best;
}

void append(Eigenpairs& pairs, const Eigenpairs& more) {
    for (const auto part : {&Eigenpairs::values, &Eigenpairs::vectors, &Eigenpairs::residuals})
        (pairs.*part).insert((pairs.*part).end(), (more.*part).begin(), (more.*part).end());
    pairs.converged &= more.converged;
    pairs.products += more.products;
}

Eigenpairs lanczos(const SymmetricOperator& matrix, const LanczosOptions& options, Job& job,
                   const SymmetricOperator* metric) {
    const Index size = matrix.size;
    require_rows(size);
    require(options.known.size % size == 0 && options.start.size % size == 0,
            "each vector must have ", size, " values");
    const Index rest = size - options.known.size / size;
    require(options.count >= 1 && options.count <= rest,
            "the number of eigenpairs must be from 1 to ", rest, ", but is ", options.count);
    require(options.tolerance >= 0, "tol must not be negative, but is ", options.tolerance);
    require_at_least("the number of restarts", options.max_restarts, 0);
    require_at_least("the size of the basis", options.basis, 0);
    LanczosOptions part = options;
    part.basis = std::min(options.basis, size);
    Solver solver(matrix, metric, job);
    if (options.which != Spectrum::both_ends) return solver.solve(part);

    part.which = Spectrum::largest, part.count = (options.count + 1) / 2;
    Eigenpairs pairs = solver.solve(part);
    Array<double> known(options.known.begin(), options.known.end());
    known.insert(known.end(), pairs.vectors.begin(), pairs.vectors.end());
    part.which = Spectrum::smallest, part.count = options.count / 2, part.known = known;
    if (part.count) append(pairs, solver.solve(part));
    return pairs;
}

}  // namespace starfold
