#pragma once

#include "mixture/observations.hpp"
#include "mixture/shape.hpp"

namespace starfold {

/// T = L D L', for a bundle of rows, where T is a component's covariance plus each row's. A missing
/// cell is one of infinite variance: its 1 / D is zero, which removes it from all that follows.
class Convolved {
public:
    /// If the shape is diagonal, so is T, and there is no L.
    Convolved(Shape, Job&);

    /// For the rows from i on. `covariance` is stored as the shape says.
    void factorize(const NoisyRows&, int i, const double* mean, const double* covariance);

    /// After `factorize`: the squared distance plus the logarithm of the determinant.
    Bundle deviance() const;

    /// After `factorize`: finds the inverse of T, and its product with the offsets from the mean.
    void invert();

    /// In the order of the shape's second moments.
    const Bundle* inverse() const { return lower_.data(); }
    const Bundle* solution() const { return solution_.data(); }

private:
    /// With many columns, one factorisation takes long.
    void checkpoint(Index column) {
        if (column % 16 == 15 && shape_.matrices()) job_.checkpoint();
    }

    Shape shape_;
    Job& job_;
    Array<Bundle> lower_, solution_, pivots_, reciprocals_, work_;
};

}  // namespace starfold
