#include "mixture/first_shares.hpp"
#include "mixture/fit.hpp"
#include "mixture/variational.hpp"

namespace starfold {
namespace {

/// The mean and the unbiased covariance of all the rows, stored as one component's.
Estimate overall_estimate(Fit& fit) {
    const Shape one{fit.shape.type, 1, fit.shape.dims};
    const auto sums = [&](VectorView<double> anchor) {
        return whole_moments(fit.data, one, anchor, fit.job);
    };
    // An unused component has only the prior's covariance, so by default that is regularised too.
    const Regularizer regularizer =
        fit.options.regularization ? Regularizer{Array<double>(one.dims, 0.0)} : fit.regularizer;
    Estimate estimate = anchored_estimate(sums, one, fit.scales.medians, regularizer, fit.job);
    // Weights that add up to less than two rows are no counts, and have no such correction.
    const double total = fit.total_weight, correction = total >= 2 ? total / (total - 1) : 1;
    for (double& value : estimate.covariances) value *= correction;
    return estimate;
}

MixturePrior completed(MixturePrior prior, Fit& fit) {
    const Index dims = fit.shape.dims;
    prior.concentration = prior.concentration.value_or(1.0 / fit.shape.components);
    prior.mean_precision = prior.mean_precision.value_or(1);
    const double freedom =
        prior.degrees_of_freedom.emplace(prior.degrees_of_freedom.value_or(dims));
    require_positive("weight_concentration_prior", *prior.concentration);
    require_positive("mean_precision_prior", *prior.mean_precision);
    require(freedom > dims - 1 && freedom < infinity,
            "degrees_of_freedom_prior must be finite and above ", dims - 1, ", but is ", freedom);
    require(std::max({*prior.concentration, *prior.mean_precision, freedom}) <= max_magnitude,
            "weight_concentration_prior, mean_precision_prior and degrees_of_freedom_prior must "
            "be at most ",
            max_magnitude);
    if (!prior.covariance.empty()) {
        checked_factors("covariance_prior", prior.covariance, {fit.shape.type, 1, dims}, fit.job);
    }
    if (prior.mean.empty() || prior.covariance.empty()) {
        Estimate overall = overall_estimate(fit);
        if (prior.mean.empty()) prior.mean = std::move(overall.means);
        if (prior.covariance.empty()) prior.covariance = std::move(overall.covariances);
    }
    require_size("mean_prior", prior.mean.size(), dims);
    for (const double value : prior.mean) {
        require(std::isfinite(value), "mean_prior must be finite, but holds ", value);
    }
    return prior;
}

BayesianMixtureResult fit_bayesian(const Source& data, const MixtureOptions& options,
                                   const MixturePrior& prior, const Execution& execution) {
    require(data.noise == Noise::none && !options.background,
            "a Bayesian mixture takes neither noisy rows nor a background");
    Fit fit(data, options, execution);
    const MixturePrior whole_prior = completed(prior, fit);
    const auto step = [&](BayesianMixtureResult& result) {
        Estimate estimate = expected_estimate(result.mixture, data, fit.regularizer, fit.job);
        const double entropy = estimate.entropy;
        update_posterior(result, std::move(estimate), fit.job);
        return evidence_bound(result, entropy);
    };
    const auto start = [&](Index restart) {
        BayesianMixtureResult result{{fit.given, {}}, whole_prior, {}};
        if (!fit.fully_given()) {
            update_posterior(result, fit.first_estimate(data, restart), fit.job);
            return result;
        }
        checked_shape(result.mixture, Noise::none);
        if (options.max_steps == 0) step(result);  // Only a step gives a posterior.
        return result;
    };
    return fit.best_climb<BayesianMixtureResult>(start, step);
}

}  // namespace

BayesianMixtureResult bayesian_mixture(const Observations& data, const MixtureOptions& options,
                                       const MixturePrior& prior, const Execution& execution) {
    return fit_bayesian(data, options, prior, execution);
}

BayesianMixtureResult bayesian_mixture_of_parts(const Parts& parts, const MixtureOptions& options,
                                                const MixturePrior& prior,
                                                const Execution& execution) {
    return fit_bayesian(source_of(parts), options, prior, execution);
}

}  // namespace starfold
