#include "mixture/background.hpp"

namespace starfold {
namespace {

Mixture first_mixture(Fit& fit, const Observations& rows, Index restart) {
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
    // A background that has no weight yet starts with half.
    const double before = mixture.background_weight;
    mixture.background_weight = !fit.options.background ? 0 : before > 0 ? before : 0.5;
    for (double& weight : mixture.weights) weight *= (1 - mixture.background_weight) / (1 - before);
    return mixture;
}

}  // namespace

MixtureResult gaussian_mixture(const Observations& data, const MixtureOptions& options,
                               const Execution& execution) {
    require(!options.background || data.noise == Noise::none,
            "a background cannot be combined with noisy rows");
    Fit fit(data, options, execution);
    Array<double> box, dense;
    Observations first_rows = data;
    if (options.background) box = background_box(fit);
    if (options.background && !fit.fully_given()) {
        dense = dense_rows(fit, box);
        const Index dims = fit.shape.dims;
        first_rows = {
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

Array<double> mixture_sums(const Mixture& mixture, const Observations& data,
                           const Execution& execution) {
    Job job(execution);
    check_observations(data, checked_shape(mixture, data.noise).dims, job);
    checked_total(data.weights, row_count(data.points), job);
    return expected_sums(mixture, data, mixture.means.data(), job);
}

Mixture mixture_update(const Mixture& mixture, VectorView<double> sums,
                       VectorView<double> regularization, const Execution& execution) {
    Job job(execution);
    const Shape shape = checked_shape(mixture, Noise::none);
    require_size("the sums", sums.size, shape.sum_count());
    require_size("the regularization", regularization.size, shape.dims);
    const Regularizer regularizer{{regularization.begin(), regularization.end()}};
    Mixture next{mixture.type, mixture.dims};
    next.background_box = mixture.background_box;
    adopt(next, estimate_from(sums.data, shape, mixture.means.data(), regularizer, job));
    factorize(next, job);
    return next;
}

}  // namespace starfold
