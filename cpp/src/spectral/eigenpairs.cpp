#include "spectral/eigenpairs.hpp"

#include <cmath>
#include <numeric>

namespace starfold {

double merit(Spectrum which, double value) {
    if (which == Spectrum::largest_magnitude) return std::abs(value);
    if (which == Spectrum::smallest_magnitude) return -std::abs(value);
    return which == Spectrum::largest ? value : -value;
}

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

void fix_sign(double* vector, Index size) {
    double largest = 0;
    for (Index i = 0; i < size; ++i) largest = std::max(largest, std::abs(vector[i]));
    // Symmetric data make entries of equal size, between which rounding must not choose.
    const auto is_large = [&](double entry) { return std::abs(entry) >= largest * (1 - 1e-9); };
    const double* const first = std::find_if(vector, vector + size, is_large);
    if (first != vector + size && *first < 0)
        std::transform(vector, vector + size, vector, std::negate{});
}

}  // namespace starfold
