// What surrounds the Lanczos runs: the search for repeated values, and the polynomial filter.
#include "base/check.hpp"
#include "linalg/vectors.hpp"
#include "spectral/lanczos_solver.hpp"
#include "spectral/sparse_product.hpp"

namespace starfold {
namespace {

// A block finds only as many copies of a value as it has vectors. If it found that many, fresh
// blocks search what is orthogonal to the answer, until they bring nothing better.
Eigenpairs with_all_copies(Eigenpairs pairs, LanczosSolver& solver, LanczosOptions options,
                           Index block) {
    const Index count = options.count, size = pairs.vectors.size() / count;
    const auto is_apart = [&](double better, double worse) {
        return merit(options.which, better) - merit(options.which, worse) >
               10 * solver.allowance(options, better);
    };
    bool in_doubt = false;
    for (Index i = 0; i + block < count && !solver.was_whole(); ++i) {
        in_doubt |= !is_apart(pairs.values[i], pairs.values[i + block - 1]) &&
                    is_apart(pairs.values[i], pairs.values.back());
    }
    const VectorView<double> given = options.known;
    for (; in_doubt && pairs.converged; block = std::min(2 * block, count)) {
        Array<double> known(given.begin(), given.end());
        known.insert(known.end(), pairs.vectors.begin(), pairs.vectors.end());
        options.known = known, options.start = {}, options.basis = 0, ++options.seed;
        options.count = std::min<Index>(block, size - known.size() / size);
        const double last = pairs.values.back();
        const Eigenpairs more = solver.iterate(options, block, merit(options.which, last));
        const auto is_better = [&](double value) { return is_apart(value, last); };
        append(pairs, best_of(more, options.which,
                              std::count_if(more.values.begin(), more.values.end(), is_better)));
        pairs = best_of(pairs, options.which, count);
        in_doubt = is_apart(more.values.back(), pairs.values.back());
    }
    return pairs;
}

/// A filter that damps all but a few more eigenvalues than are wanted, if that would pay. The Ritz
/// values are the nodes of a Gauss quadrature of the spectrum, whose weights, the squared parts of
/// a random start, count the eigenvalues beyond each.
std::optional<Chebyshev> plan_filter(const Eigenpairs& ritz, const LanczosOptions& options,
                                     Index size, Index block) {
    const Index nodes = ritz.values.size();
    Index cut = 0;
    for (double beyond = 0; cut < nodes / 2 && beyond < 3 * options.count + 20; ++cut)
        beyond += size * std::pow(ritz.vectors[cut * nodes + block - 1], 2);
    const double residual = *std::max_element(&ritz.residuals[0], &ritz.residuals[options.count]);
    const auto [low, high] = std::minmax_element(ritz.values.begin(), ritz.values.end());
    const double best = ritz.values[0], margin = (best == *high ? 0.02 : -0.02) * (*high - *low);
    if (cut == nodes / 2 || residual < 0.01 * std::abs(margin)) return {};
    double near = ritz.values[cut], far = (best == *high ? *low : *high) - margin;
    if (options.which == Spectrum::largest_magnitude && std::abs(far) >= std::abs(near))
        near = std::copysign(near, best), far = -near;
    // An odd degree keeps whatever lies beyond `far` unwanted. Much growth would cost precision.
    Chebyshev filter{(near + far) / 2, (near - far) / 2};
    const double growth =
        std::acosh(std::abs((best + margin / 4 - filter.middle) / filter.half_width));
    while (filter.degree < 19 && (filter.degree + 2) * growth < 6) filter.degree += 2;
    return filter.degree >= 3 ? std::optional(filter) : std::nullopt;
}

Eigenpairs solve(const SymmetricOperator& matrix, const LanczosOptions& options,
                 const SymmetricOperator* metric, double norm, Job& job) {
    const Index size = matrix.size, count = options.count, block = std::max<Index>(matrix.block, 2);
    LanczosSolver solver(matrix, metric, job);
    solver.assume_norm(norm);
    std::optional<Chebyshev> filter;
    LanczosSolver::Verdict gives_way;
    // Where a product costs less than keeping a vector orthogonal, several do for one step.
    const auto* const sparse = matrix.apply.target<SparseProduct>();
    if (sparse && matrix.cost < 400 * size && !metric && options.start.size < block * size &&
        options.which != Spectrum::smallest_magnitude) {
        gives_way = [&](const Eigenpairs& ritz) {
            return bool(filter = plan_filter(ritz, options, size, block));
        };
    }
    Eigenpairs pairs = solver.iterate(options, block, -infinity, gives_way);
    if (!filter) return with_all_copies(std::move(pairs), solver, options, block);

    SparseProduct product = *sparse;
    product.polynomial = *filter;
    const SymmetricOperator filtered{size, product, block, matrix.cost * filter->degree};
    LanczosSolver inner(filtered, nullptr, job);
    LanczosOptions rest = options;
    rest.which = options.which == Spectrum::largest_magnitude ? options.which : Spectrum::largest;
    // Sums of the vectors found so far keep what has been gained on each.
    for (Index i = block * size; i < count * size; i += size) {
        double* const sum = &pairs.vectors[i % (block * size)];
        std::transform(sum, sum + size, &pairs.vectors[i], sum, std::plus{});
    }
    rest.start = pairs.vectors, rest.start.size = std::min(block, count) * size;
    // A tolerance carries over only where the wanted values are sure to be large.
    const bool outwards = merit(options.which, pairs.values.back()) > 0;
    rest.tolerance *= outwards ? 0.05 * std::abs(pairs.values.back() / filter->half_width) : 0;
    const Index spent = pairs.products;
    pairs = with_all_copies(inner.iterate(rest, block, -infinity), inner, rest, block);
    if (pairs.converged && merit(rest.which, pairs.values.back()) <= 1)  // The count was misjudged.
        return with_all_copies(solver.iterate(options, block, -infinity), solver, options, block);
    pairs.products = spent + pairs.products * filter->degree;
    measure(pairs, matrix, nullptr, job);
    return best_of(pairs, options.which, count);
}

}  // namespace

void measure(Eigenpairs& pairs, const SymmetricOperator& matrix, const SymmetricOperator* metric,
             Job& job) {
    const Index size = matrix.size, count = pairs.values.size();
    Array<double> products(count * size), weighed(metric ? count * size : 0);
    matrix.apply(pairs.vectors.data(), count, products.data());
    if (metric) metric->apply(pairs.vectors.data(), count, weighed.data());
    job.for_each(count, grain_for(size), [&](Index v) {
        double* const miss = &products[v * size];
        const double* const scaled = &(metric ? weighed : pairs.vectors)[v * size];
        pairs.values[v] = dot(miss, &pairs.vectors[v * size], size);
        for (Index i = 0; i < size; ++i) miss[i] -= pairs.values[v] * scaled[i];
        pairs.residuals[v] = std::sqrt(dot(miss, miss, size));
    });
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
    if (options.which != Spectrum::both_ends) return solve(matrix, part, metric, 0, job);

    part.which = Spectrum::largest, part.count = (options.count + 1) / 2;
    Eigenpairs pairs = solve(matrix, part, metric, 0, job);
    Array<double> known(options.known.begin(), options.known.end());
    known.insert(known.end(), pairs.vectors.begin(), pairs.vectors.end());
    part.which = Spectrum::smallest, part.count = options.count / 2, part.known = known;
    if (part.count) append(pairs, solve(matrix, part, metric, std::abs(pairs.values[0]), job));
    return pairs;
}

}  // namespace starfold
