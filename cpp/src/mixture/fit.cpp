#include "mixture/fit.hpp"

#include <numeric>

#include "mixture/deconvolution.hpp"

namespace starfold {
namespace {

void check_options(const MixtureOptions& options, Index rows) {
    require_at_least("n_components", options.components, 1);
    require_at_least("max_iter", options.max_steps.value_or(0), 0);
    require_at_least("n_init", options.restarts, 1);
    require_at_least("tol", options.tolerance.value_or(0), 0);
    const double regularization = options.regularization.value_or(0);
    require(regularization >= 0 && regularization < infinity,
            "reg_covar must be finite and at least 0, but is ", regularization);
    require(rows >= std::max<Index>(options.components, 2),
            "a mixture needs at least 2 rows, and one for each component, but n_components = ",
            options.components, " and n_samples = ", rows);
}

Mixture checked_initial(const MixtureOptions& options, Shape shape, Job& job) {
    const MixtureView& initial = options.initial;
    Mixture given{shape.type, shape.dims, copied(initial.weights), copied(initial.means),
                  copied(initial.covariances)};
    given.log_weights = copied(initial.log_weights);
    given.background_weight = initial.background_weight;
    if (!given.weights.empty()) {
        require_size("the initial weights", given.weights.size(), shape.components);
        const double least = *std::min_element(given.weights.begin(), given.weights.end());
        const double sum =
            std::accumulate(given.weights.begin(), given.weights.end(), given.background_weight);
        require(least >= 0 && given.background_weight >= 0 && std::abs(sum - 1) <= 1e-6,
                "the initial weights must be at least 0 and add up to 1, but the least is ", least,
                " and the sum is ", sum);
    }
    if (!given.means.empty()) {
        require_size("the initial means", given.means.size(), shape.components * shape.dims);
        for (const double value : given.means) {
            require(std::abs(value) <= max_magnitude,
                    "the initial means must be finite and within +-", max_magnitude,
                    ", but one is ", value);
        }
    }
    if (options.initial_precisions.size) {
        const char* const name = "the initial precisions";
        given.covariances =
            precisions(checked_factors(name, options.initial_precisions, shape, job), shape, job);
    }
    if (!given.covariances.empty()) {
        given.precision_factors =
            checked_factors("the initial covariances", given.covariances, shape, job);
    }
    return given;
}

}  // namespace

Fit::Fit(const Source& rows, const MixtureOptions& settings, const Execution& how)
    : data(rows),
      options(settings),
      execution(how),
      job(how),
      shape{options.type, options.components, column_count(data.points)},
      tolerance(options.tolerance.value_or(
          data.noise == Noise::none ? 1e-3 : 2e-8 * std::max<Index>(shape.dims, 5))),
      max_steps(options.max_steps.value_or(data.noise == Noise::none ? 100 : 5000)) {
    job.stage("Fitting", 0, max_steps);
    check_part(data, job);
    check_options(options, row_count(data.points));
    total_weight = total_weight_of(data, job);
    const Shape summed = data.noise == Noise::none ? shape : convolved_shape(shape, data.noise);
    require_memory(80.0 * summed.covariance_count() * summed.covariance_size(), "the covariances",
                   "use diagonal ones, or fewer columns");
    given = checked_initial(options, shape, job);
    scales = column_scales(data, total_weight, job);

    // The relative part keeps a component that spans far outliers from being singular to rounding.
    regularizer.relative = options.regularization ? 0 : 1e-7;
    for (const double width : scales.widths) {
        regularizer.floors.push_back(options.regularization.value_or(1e-6 * width * width));
    }
}

}  // namespace starfold
