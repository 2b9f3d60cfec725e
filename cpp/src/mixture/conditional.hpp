#pragma once

#include "mixture/convolved.hpp"

namespace starfold {

/// The true positions of a bundle of rows, given that they belong to one component.
class Conditional {
public:
    /// From that component's full covariance V, and the inverted T.
    void find(const NoisyRows&, int i, const double* covariance, const Convolved&, Job&);

    Array<Bundle> shifts;   ///< Their means, less the component's: V z.
    Array<Bundle> spreads;  ///< Their covariances, as a triangle: V - K V, where K = V T^-1.

private:
    Array<Bundle> gains_;
};

}  // namespace starfold
