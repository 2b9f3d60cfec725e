// The updates of a variational mixture, which need nothing of the rows but their estimate.
#pragma once

#include "mixture/step.hpp"
#include "starfold/bayesian_mixture.hpp"

namespace starfold {

/// Sets the posterior and the mixture, from the result's prior and the estimate.
void update_posterior(BayesianMixtureResult&, Estimate, Job&);

/// The bound on the evidence just after that update, without its constant terms.
double evidence_bound(const BayesianMixtureResult&, double entropy);

}  // namespace starfold
