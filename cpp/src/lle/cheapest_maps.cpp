#include <cmath>

#include "linalg/eigenpairs.hpp"
#include "lle/alignment.hpp"
#include "sparse/factorization.hpp"

namespace starfold {
namespace {

/// Entries are of the order of 1, so this lifts the null space just clear of their rounding.
constexpr double lift = 1e-13;

}  // namespace

Eigenpairs cheapest_maps(const Alignment& alignment, Index count, const LleOptions& options,
                         Job& job) {
    const Index size = alignment.size();
    const SymmetricFactorization factor(alignment.view(), -lift, job);
    SymmetricOperator inverse{size};
    inverse.apply = [&](const double* vectors, Index number, double* products) {
        factor.solve(vectors, number, products, job);
    };
    inverse.cost = 200.0 * size;
    LanczosOptions wanted{count, Spectrum::largest, options.tolerance, options.max_restarts};
    const Array<double> constant(size, 1 / std::sqrt(size));
    wanted.seed = options.seed, wanted.known = constant;
    Eigenpairs pairs = lanczos(inverse, wanted, job);
    for (double& value : pairs.values) value = 1 / value - lift;
    return pairs;
}

}  // namespace starfold
