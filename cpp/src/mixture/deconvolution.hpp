// Extreme deconvolution. A row x with covariance S sees a component (m, V) as (m, T = V + S). With
// z = T^-1 (x - m), its true position then has mean m + V z and covariance V - V T^-1 V.
#pragma once

#include "mixture/convolved.hpp"
#include "mixture/model.hpp"

namespace starfold {

/// The shape of T: diagonal if both its terms are, and otherwise full.
Shape convolved_shape(Shape, Noise);

/// A mixture with its covariances in the shape of T. Threads can share it.
class NoisyMixture {
public:
    NoisyMixture(const MixtureView&, Shape convolved);

    /// Turns the sums of z and of z z' - T^-1 into the mixture's own: the expected moments of the
    /// true positions.
    Array<double> moments(const Array<double>& sums, Job&) const;

    const double* mean(Index c) const { return &mixture_.means[c * shape.dims]; }
    const double* covariance(Index c) const { return &covariances_[shape.covariance_at(c)]; }

    const Shape shape;
    Array<double> log_weights;

private:
    MixtureView mixture_;
    Array<double> covariances_;
};

/// One thread's work on noisy rows, a panel at a time.
class NoisyPanels {
public:
    NoisyPanels(const NoisyMixture&, const Observations&, Job&);

    /// Moves to these rows and fills their table, as a Density does.
    void score(Index first, int count, double* table);

    /// Adds each component's count, and its sums of z and of z z' - T^-1.
    void add(const double* shares, double* sums);

    /// Component c, as the bundle of rows from i on sees it.
    Convolved& convolve(Index c, int i) {
        convolved_.factorize(rows, i, mixture.mean(c), mixture.covariance(c));
        return convolved_;
    }

    const NoisyMixture& mixture;
    NoisyRows rows;

private:
    Convolved convolved_;
    Array<simd::Doubles> lane_sums_;
};

}  // namespace starfold
