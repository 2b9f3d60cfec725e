#pragma once

#include "starfold/gaussian_mixture.hpp"

namespace starfold {

/// What is left empty takes its default.
struct MixturePrior {
    /// Stick-breaking weights, or else a Dirichlet distribution.
    bool dirichlet_process = true;
    /// Raising it keeps more components in use. The default is 1 / components.
    std::optional<double> concentration = {};
    /// How many rows the prior of a mean is worth. The default is 1.
    std::optional<double> mean_precision = {};
    /// Of the Wishart prior; above the number of columns less 1. The default is that number.
    std::optional<double> degrees_of_freedom = {};
    Array<double> mean = {};        ///< The default is that of the rows.
    Array<double> covariance = {};  ///< Stored as one component's. The default is that of the rows.
};

/// The variational posterior, apart from the means and covariances. One value a component.
struct MixturePosterior {
    Array<double> concentrations;
    /// For a Dirichlet process, the second parameter of each stick's beta distribution.
    Array<double> remainders;
    Array<double> mean_precisions;
    Array<double> degrees_of_freedom;
};

/// The lower bounds are those of the evidence, up to a constant.
struct BayesianMixtureResult : MixtureResult {
    MixturePrior prior;  ///< With the defaults filled in.
    MixturePosterior posterior;
};

/// A variational Bayesian mixture (Bishop 2006, section 10.2; Blei & Jordan 2006), of exact rows
/// and with no background.
/// @throws std::invalid_argument naming the option, its value and the valid range.
STARFOLD_API BayesianMixtureResult bayesian_mixture(const Observations&, const MixtureOptions& = {},
                                                    const MixturePrior& = {},
                                                    const Execution& = {});

/// Mixture::log_weights for a posterior: with them, a component's log density is its expectation.
STARFOLD_API Array<double> expected_log_weights(const MixturePosterior&, Index dims,
                                                detail::CpuCheck = {});

}  // namespace starfold
