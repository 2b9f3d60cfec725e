// Extreme deconvolution. A row x with covariance S sees a component (m, V) as (m, T = V + S). With
// z = T^-1 (x - m), its true position then has mean m + V z and covariance V - V T^-1 V.
#pragma once

#include "mixture/model.hpp"

namespace starfold {

/// The shape of T: diagonal if both its terms are, and otherwise full.
Shape convolved_shape(Shape, Noise);

/// A mixture with its covariances in the shape of T. Threads can share it.
class NoisyMixture {
public:
    NoisyMixture(const MixtureView&, Shape convolved, Job&);

    /// Turns the sums of z and of G = z z' - T^-1 into the mixture's own: the expected moments of
    /// the true positions.
    Array<double> moments(const Array<double>& sums, Job&) const;

    const double* mean(Index c) const { return &mixture_.means[c * shape.dims]; }
    const double* covariance(Index c) const { return &covariances_[shape.covariance_at(c)]; }

    const Shape shape;
    Array<double> log_weights;
    /// Whether each component is so thin that V G V would lose the digits of its width. Its rows'
    /// moments are then found one by one, at about twice the cost.
    std::vector<char> thin;

private:
    MixtureView mixture_;
    Array<double> covariances_;
};

}  // namespace starfold
