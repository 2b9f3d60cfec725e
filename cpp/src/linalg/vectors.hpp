// Products of a few long vectors with many, which are bound by the reading of the many.
#pragma once

#include "linalg/dense.hpp"

namespace starfold {

template <class T>
double dot(const T* a, const double* b, Index size) {
    simd::Doubles sums{};
    simd::for_vectors(a, b, size, [&](Index, auto x, auto y) { sums = simd::fma(x, y, sums); });
    return simd::sum(sums);
}

/// Adds to dots(v, i) the dot product of row v of `few` and row i of `many`.
void add_dots(Slab<double> dots, Slab<const double> few, Slab<const double> many);
void add_dots(Slab<double> dots, Slab<const double> few, Slab<const float> many);

/// Takes from row v of `few` each row i of `many`, times factors(v, i).
void subtract_rows(Slab<double> few, Slab<const double> factors, Slab<const double> many);

}  // namespace starfold
