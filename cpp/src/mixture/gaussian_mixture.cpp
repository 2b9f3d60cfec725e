#include <numeric>

#include "mixture/background.hpp"

namespace starfold {
namespace {

Mixture first_mixture(Fit& fit, const Source& rows, Index restart) {
    const Mixture& given = fit.given;
    Mixture mixture{given.type, given.dims};
    if (!fit.fully_given()) adopt(mixture, fit.first_estimate(rows, restart));
    if (!given.weights.empty()) {
        mixture.weights = given.weights;
        mixture.background_weight = given.background_weight;
    }
    if (!given.means.empty()) mixture.means = given.means;
    if (given.covariances.empty()) {
        factorize(mixture, fit.job);
    } else {
        mixture.covariances = given.covariances;
        mixture.precision_factors = given.precision_factors;
    }
    if (fit.options.background != (mixture.background_weight > 0)) {
        // A new background starts with half the weight, and one that is dropped gives its own back.
        mixture.background_weight = fit.options.background ? 0.5 : 0;
        const double sum = std::accumulate(mixture.weights.begin(), mixture.weights.end(), 0.0);
        for (double& weight : mixture.weights) weight *= (1 - mixture.background_weight) / sum;
    }
    return mixture;
}

MixtureResult fit_mixture(const Source& data, const MixtureOptions& options,
                          const Execution& execution) {
    require(!options.background || data.noise == Noise::none,
            "a background cannot be combined with noisy rows");
    Fit fit(data, options, execution);
    Array<double> box, dense;
    Source first_rows = data;
    if (options.background) box = background_box(fit);
    if (options.background && !fit.fully_given()) {
        dense = dense_rows(fit, box);
        const Index dims = fit.shape.dims;
        first_rows = Observations{
            MatrixView<double>{dense.data(), static_cast<Index>(dense.size()) / dims, dims}};
    }
    const auto start = [&](Index restart) {
        MixtureResult result{first_mixture(fit, first_rows, restart), {}};
        result.mixture.background_box = box;
        return result;
    };
    const auto step = [&](MixtureResult& result) {
        Estimate estimate = expected_estimate(result.mixture, data, fit.regularizer, fit.job);
        const double bound = estimate.mean_log_density;
        adopt(result.mixture, std::move(estimate));
        factorize(result.mixture, fit.job);
        return bound;
    };
    return fit.best_climb<MixtureResult>(start, step);
}

}  // namespace

MixtureResult gaussian_mixture(const Observations& data, const MixtureOptions& options,
                               const Execution& execution) {
    return fit_mixture(data, options, execution);
}

MixtureResult gaussian_mixture_of_parts(const Parts& parts, const MixtureOptions& options,
                                        const Execution& execution) {
    return fit_mixture(source_of(parts), options, execution);
}

Array<double> mixture_sums(const MixtureView& mixture, const Observations& data,
                           const Execution& execution) {
    Job job(execution);
    check_observations(data, checked_shape(mixture, data.noise).dims, job);
    checked_total(data.weights, row_count(data.points), job);
    return expected_moments(mixture, data, mixture.means, job);
}

Mixture mixture_update(const MixtureView& mixture, VectorView<double> sums,
                       VectorView<double> regularization, const Execution& execution) {
    Job job(execution);
    const Shape shape = checked_shape(mixture, Noise::none);
    require_size("the sums", sums.size, shape.sum_count());
    require_size("the regularization", regularization.size, shape.dims);
    const Regularizer regularizer{copied(regularization)};
    Mixture next{mixture.type, mixture.dims};
    next.background_box = copied(mixture.background_box);
    adopt(next, estimate_from(sums.data, shape, mixture.means.data, regularizer, job));
    factorize(next, job);
    return next;
}

}  // namespace starfold
