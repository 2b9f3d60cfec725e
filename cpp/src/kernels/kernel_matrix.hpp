#pragma once

#include "neighbors/pair_table.hpp"

namespace starfold {

/// A centred kernel matrix, H K H, where H takes away the mean. Each pair is computed once,
/// and stored as a T, less a typical value that H removes anyway.
template <class T>
class KernelMatrix {
public:
    /// The vectors that one pass over the matrix multiplies.
    static constexpr int block = simd::lanes<T>;

    KernelMatrix(const PairTable& table, Job& job);

    /// Of K's columns.
    const std::vector<double>& means() const { return means_; }
    /// The sum of the eigenvalues.
    double trace();
    /// About the error that T's rounding makes in a product with a unit vector; infinite if T
    /// cannot hold the values.
    double noise() const { return noise_; }
    /// As SymmetricOperator::rounding.
    double rounding() const { return rounding_; }

    /// As SymmetricOperator::apply.
    void apply(const double* vectors, Index count, double* products);
    /// Sets the lower triangle only.
    Dense<double> written_out();

private:
    Index size_;
    SymmetricTiles<T> tiles_;
    Job& job_;
    double shift_ = 0, scale_ = 1, noise_ = 0, rounding_ = 0;
    std::vector<double> means_;
    Array<T> inputs_;
    Array<double> outputs_;
};

}  // namespace starfold
