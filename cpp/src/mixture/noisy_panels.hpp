#pragma once

#include "mixture/conditional.hpp"
#include "mixture/deconvolution.hpp"

namespace starfold {

/// One thread's work on noisy rows, a panel at a time.
class NoisyPanels {
public:
    NoisyPanels(const NoisyMixture&, const Observations&, Job&);

    /// Moves to these rows and fills their table, as a Density does.
    void score(Index first, int count, double* table);

    /// Adds each component's count, and its sums of z and of G or, if it is thin, its moments.
    void add(const double* shares, double* sums);

    /// For the bundle of rows from i on. The shape must be full.
    const Conditional& condition(Index c, int i);

    const NoisyMixture& mixture;
    NoisyRows rows;

private:
    Convolved& convolve(Index c, int i) {
        convolved_.factorize(rows, i, mixture.mean(c), mixture.covariance(c));
        return convolved_;
    }

    Job& job_;
    Convolved convolved_;
    Conditional conditional_;
    Array<simd::Doubles> lane_sums_;
};

}  // namespace starfold
