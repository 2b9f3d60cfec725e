// Extreme deconvolution. A row x with covariance S sees a component (m, V) as (m, T = V + S). With
// z = T^-1 (x - m), its true position then has mean m + V z and covariance V - V T^-1 V.
#pragma once

#include "mixture/model.hpp"
#include "mixture/observations.hpp"

namespace starfold {

/// A mixture as noisy rows see it. Threads can share it.
class NoisyDensity {
public:
    NoisyDensity(const Mixture&, Job&);

    /// Fills a table, as a Density does.
    void score(const NoisyRows&, double* table) const;

    /// Adds each component's count, and its sums of z and of z z' - T^-1, to sums of `sum_shape`.
    void add(const NoisyRows&, const double* shares, double* sums) const;

    /// Turns those into the mixture's sums: the expected moments of the true positions.
    Array<double> moments(const Array<double>& sums) const;

    const double* mean(Index c) const { return &mixture_.means[c * sum_shape.dims]; }
    const double* covariance(Index c) const { return &covariances_[sum_shape.covariance_at(c)]; }

    /// With many columns, a single component's panel takes long enough to need one.
    void checkpoint() const {
        if (sum_shape.dims > 30) job_.checkpoint();
    }

    /// The mixture's, but with full covariances.
    const Shape sum_shape;

private:
    const Mixture& mixture_;
    Job& job_;
    Array<double> covariances_, log_weights_;
};

}  // namespace starfold
