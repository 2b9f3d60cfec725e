// The dense step of a factorisation.
#pragma once

#include "base/check.hpp"
#include "linalg/dense.hpp"

namespace starfold {

/// A front's part of L D L', or of L D U. Its pivots are its last variables, and are eliminated
/// from the last to the first, so that each one's multipliers are a row of a lower triangle.
struct Front {
    /// A row of the inverse of D, whose blocks are 1 x 1 or 2 x 2.
    struct Reciprocal {
        double diagonal, with_previous;
    };

    std::vector<Id> variables;
    Id border = 0;  ///< How many of the variables are left to the parent.
    /// The rows of L, from the last, each without its diagonal and padded to whole vectors.
    Array<double> multipliers;
    Array<double> row_multipliers;        ///< The same of U', unless that is L.
    std::vector<Reciprocal> reciprocals;  ///< Likewise from the last.
    std::vector<Id> places;               ///< Where the parent has the border's variables.

    Id size() const { return variables.size(); }

    /// Room for a front's lower triangle, whose rows do not crowd the same cache sets.
    static Dense<double> square(Index size) { return {size, simd::padded<double>(size) | 8}; }

    /// Eliminates the variables from `border` on, reordering them, and leaves the update in the
    /// first rows of `cells`. One that has no stable pivot yet joins the border; that cannot happen
    /// if there is none. A column that is all below its variable's `noise` takes that as its pivot.
    void eliminate(Slab<double> cells, const double* noise, Job& job);

    /// The same for a whole square that is not symmetric, with the pivots in their given order.
    void eliminate_unsymmetric(Slab<double> cells, const double* noise, Job& job);

    /// Applies the inverses of L, or of U', and then of D to vectors, one a row, which are padded
    /// with zeros.
    void forward(Slab<double> vectors, bool transposed) const;

    /// Applies the inverse of U, or of L'.
    void backward(Slab<double> vectors, bool transposed) const;

private:
    const Array<double>& side(bool of_u) const {
        return of_u && !row_multipliers.empty() ? row_multipliers : multipliers;
    }
};

}  // namespace starfold
