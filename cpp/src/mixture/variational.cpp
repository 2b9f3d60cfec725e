#include "mixture/variational.hpp"

#include <cmath>
#include <numeric>

namespace starfold {
namespace {

/// By recurrence up to 12, and then the asymptotic series.
double digamma(double x) {
    double sum = 0;
    for (; x < 12; ++x) sum -= 1 / x;
    double series = 0;
    for (const double term :
         {-691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12}) {
        series = (series + term) / (x * x);
    }
    return sum + std::log(x) - 0.5 / x - series;
}

double sum_of(const Array<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

/// Sets the posterior of the weights, and returns their expectations.
Array<double> update_weights(const MixturePrior& prior, const Array<double>& counts,
                             MixturePosterior& posterior) {
    const Index k = counts.size();
    posterior.concentrations = counts;
    for (double& a : posterior.concentrations) {
        a += prior.dirichlet_process ? 1 : *prior.concentration;
    }
    Array<double> weights = posterior.concentrations;
    if (prior.dirichlet_process) {
        // Each component breaks its part off the stick that the earlier ones have left.
        posterior.remainders.resize(k);
        double later = 0, stick = 1;
        for (Index c = k - 1; c >= 0; later += counts[c--]) {
            posterior.remainders[c] = *prior.concentration + later;
        }
        for (Index c = 0; c < k; ++c) {
            const double both = posterior.concentrations[c] + posterior.remainders[c];
            weights[c] *= stick / both;
            stick *= posterior.remainders[c] / both;
        }
    }
    const double total = sum_of(weights);
    for (double& weight : weights) weight /= total;
    return weights;
}

/// Adds `weight` times the outer square of `offset` to a covariance, as far as its type holds it.
void add_square(Shape shape, double weight, const double* offset, double* covariance) {
    for (Index a = 0; a < shape.dims; ++a) {
        if (!shape.matrices()) {
            const double part = shape.spherical() ? weight / shape.dims : weight;
            covariance[shape.variance_at(0, a)] += part * offset[a] * offset[a];
            continue;
        }
        for (Index b = 0; b < shape.dims; ++b) {
            covariance[a * shape.dims + b] += weight * (offset[a] * offset[b]);
        }
    }
}

}  // namespace

void update_posterior(BayesianMixtureResult& result, Estimate estimate, Job& job) {
    const MixturePrior& prior = result.prior;
    MixturePosterior& posterior = result.posterior;
    Mixture& mixture = result.mixture;
    const Array<double>& counts = estimate.counts;
    mixture.weights = update_weights(prior, counts, posterior);
    const Shape shape = Shape::of(mixture);
    const Index k = shape.components, dims = shape.dims;

    // A tied covariance has the mean of the components' evidence.
    const double pooling = shape.tied() ? 1.0 / k : 1, mean_count = sum_of(counts) / k;
    const auto evidence = [&](Index c) { return shape.tied() ? mean_count : counts[c]; };
    posterior.mean_precisions.resize(k);
    posterior.degrees_of_freedom.resize(k);
    Array<double> offsets(k * dims);
    for (Index c = 0; c < k; ++c) {
        posterior.mean_precisions[c] = *prior.mean_precision + counts[c];
        posterior.degrees_of_freedom[c] = *prior.degrees_of_freedom + evidence(c);
        const double pull = *prior.mean_precision / posterior.mean_precisions[c];
        for (Index j = 0; j < dims; ++j) {
            offsets[c * dims + j] = estimate.means[c * dims + j] - prior.mean[j];
            estimate.means[c * dims + j] -= pull * offsets[c * dims + j];
        }
    }
    shape.for_covariances(job, [&](Index c, Job&) {
        double* const covariance = &estimate.covariances[shape.covariance_at(c)];
        const double inverse = 1 / posterior.degrees_of_freedom[c], count = evidence(c);
        for (Index i = 0; i < shape.covariance_size(); ++i) {
            covariance[i] = (prior.covariance[i] + count * covariance[i]) * inverse;
        }
        for (Index p = c; p < (shape.tied() ? k : c + 1); ++p) {
            const double weight = counts[p] * *prior.mean_precision / posterior.mean_precisions[p];
            add_square(shape, weight * pooling * inverse, &offsets[p * dims], covariance);
        }
    });
    mixture.means = std::move(estimate.means);
    mixture.covariances = std::move(estimate.covariances);
    mixture.log_weights = expected_log_weights(posterior, dims);
    factorize(mixture, job);
}

double evidence_bound(const BayesianMixtureResult& result, double entropy) {
    const MixturePosterior& posterior = result.posterior;
    const Index k = result.mixture.weights.size(), dims = result.mixture.dims;
    const bool process = result.prior.dirichlet_process;
    // The entropy of the shares, and the logarithm of each posterior's normalising integral.
    double bound = entropy - (process ? 0 : std::lgamma(sum_of(posterior.concentrations)));
    for (Index c = 0; c < k; ++c) {
        const double a = posterior.concentrations[c], freedom = posterior.degrees_of_freedom[c];
        bound += std::lgamma(a) - 0.5 * dims * std::log(posterior.mean_precisions[c]);
        if (process) {
            bound +=
                std::lgamma(posterior.remainders[c]) - std::lgamma(a + posterior.remainders[c]);
        }
        bound += freedom *
                 (log_determinant(result.mixture, c) + 0.5 * dims * (log_two - std::log(freedom)));
        for (Index j = 0; j < dims; ++j) bound += std::lgamma(0.5 * (freedom - j));
    }
    return bound;
}

Array<double> expected_log_weights(const MixturePosterior& posterior, Index dims,
                                   detail::CpuCheck) {
    const Index k = posterior.concentrations.size();
    const bool process = !posterior.remainders.empty();
    if (process) require_size("the remainders", posterior.remainders.size(), k);
    require_size("the mean precisions", posterior.mean_precisions.size(), k);
    require_size("the degrees of freedom", posterior.degrees_of_freedom.size(), k);
    Array<double> logs(k);
    const double total = sum_of(posterior.concentrations);
    double log_stick = 0;
    for (Index c = 0; c < k; ++c) {
        const double a = posterior.concentrations[c], freedom = posterior.degrees_of_freedom[c];
        const double b = process ? posterior.remainders[c] : total;
        require(a > 0 && b > 0 && freedom > dims - 1.0, "component ", c, " has no valid posterior");
        const double whole = digamma(process ? a + b : total);
        logs[c] = log_stick + digamma(a) - whole;
        if (process) log_stick += digamma(b) - whole;
        // What the uncertainty of the mean and of the precision takes from the density.
        double spread = dims * (log_two - std::log(freedom) - 1 / posterior.mean_precisions[c]);
        for (Index j = 0; j < dims; ++j) spread += digamma(0.5 * (freedom - j));
        logs[c] += 0.5 * spread;
    }
    return logs;
}

}  // namespace starfold
