#pragma once

#include "base/random.hpp"
#include "linalg/dense.hpp"
#include "starfold/eigsh.hpp"

namespace starfold {

/// Long vectors, one a row, that are made orthonormal a block at a time.
class Basis {
public:
    /// The inner product is x'My for the `metric` M, or without one x'y.
    Basis(Index capacity, Index size, const SymmetricOperator* metric, Random random, Job& job);

    double* row(Index i) { return vectors_.row(i); }
    Slab<double> rows(Index first, Index count) { return vectors_.all().some_rows(first, count); }

    Array<double> release() { return std::move(vectors_.values); }

    void randomize(Index i);

    /// Makes `count` rows from `first` on orthonormal to all before them, and to each other. Row v
    /// of the result holds what the old row first + v was, in the new rows. Most of it should lie
    /// along those from `near` on. A row that brings nothing new gives way to a random one.
    Dense<double> orthonormalize(Index first, Index count, Index near);

    /// Replaces the rows from `first` on by the combinations of them that `mixing` lists.
    void combine(Index first, Slab<const double> mixing);

    /// The inner products of each row of `few` with each of `many`.
    Array<double> inner_products(Slab<const double> few, Slab<const double> many);

private:
    /// Takes from the rows from `first` on their parts along the rows from `begin` to `end`, and
    /// adds those to `parts`, which has a row for each.
    void project(Index first, Index begin, Index end, Slab<double> parts);
    double length(Index i);

    Dense<double> vectors_;
    const SymmetricOperator* metric_;
    Random random_;
    Index draws_ = 0;
    Job& job_;
};

}  // namespace starfold
