#pragma once

#include "mixture/panels.hpp"
#include "mixture/shape.hpp"

namespace starfold {

/// Moments for a tied covariance of many columns, at one outer square a row however it is shared.
///
/// With shares r that add up to w, anchors a, and m their mean by those shares, the sum over the
/// components of r (x - a)^2 is w (x - m)^2, plus r r' (a - a')^2 / w for each pair of them. No
/// term is negative, so none cancels; and the pairs' weights can be added up first.
class PooledMoments {
public:
    PooledMoments(Shape, const double* anchors, double* sums, Job&);

    void add(Panels&, const double* shares);
    void finish(Panels&);

private:
    void add_held(Panels&);

    Shape shape_;
    const double* anchors_;
    double* sums_;
    Job& job_;
    Index first_held_ = 0;
    Array<double> held_;  ///< The shares of the rows that wait, one row after another.
    Array<double> pairs_;
};

}  // namespace starfold
