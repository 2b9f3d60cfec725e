#pragma once

#include <memory>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// T_degree((x - middle) / half_width): within 1 on an interval, and outside it growing as fast as
/// any polynomial can. In a matrix it keeps the eigenvectors. The default is x itself.
struct Chebyshev {
    double middle = 0, half_width = 1;
    int degree = 1;
};

/// Multiplies vectors by a polynomial in a sparse matrix. Copies share their work space.
class SparseProduct {
public:
    /// @throws std::invalid_argument if the structure is broken.
    SparseProduct(SparseView matrix, Job& job);

    void operator()(const double* vectors, Index count, double* products) const;

    Chebyshev polynomial;

private:
    /// Two vectors go side by side, so that one fetch serves both.
    using Pair = simd::Vector<double, 2>;

    /// The matrix renumbered so that neighbours are near in memory, in slices of a few rows of
    /// about one length. A slice's entries take its rows in turn, padded with zeros.
    struct Slices {
        Array<Id> rows, numbers;  // From new numbers to old, and back.
        Array<Id> columns;
        Array<Index> starts;
        Array<double> values;
        Array<Pair> terms[2];
    };

    /// next = factor (A - middle) last - next.
    void sweep(const Pair* last, double factor, Pair* next) const;

    std::shared_ptr<Slices> slices_;
    Job& job_;
};

}  // namespace starfold
