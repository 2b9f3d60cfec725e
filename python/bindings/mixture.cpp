// Mixtures cross as dictionaries and named tuples of flat arrays, under the core's own names.
#include "parts.hpp"

namespace starfold::bindings {
namespace {

using Values = VectorView<double>;

Values view(py::handle source) { return source.is_none() ? Values{} : source.cast<Values>(); }

/// Empty if the key is absent.
Values view(const py::dict& source, const char* key) {
    return source.contains(key) ? view(source[key]) : Values{};
}

Array<double> array(const py::dict& source, const char* key) {
    const Values values = view(source, key);
    return {values.begin(), values.end()};
}

std::optional<double> number(const py::dict& source, const char* key) {
    return source.contains(key) ? source[key].cast<std::optional<double>>() : std::nullopt;
}

MixtureView to_mixture(const py::dict& source) {
    MixtureView mixture;
    mixture.type = CovarianceType{source["type"].cast<int>()};
    mixture.dims = source["dims"].cast<Index>();
    mixture.weights = view(source, "weights");
    mixture.means = view(source, "means");
    mixture.covariances = view(source, "covariances");
    mixture.precision_factors = view(source, "precision_factors");
    mixture.log_weights = view(source, "log_weights");
    mixture.background_box = view(source, "background_box");
    mixture.background_weight = number(source, "background_weight").value_or(0);
    return mixture;
}

MixtureOptions to_options(const py::dict& source) {
    const MixtureView initial = to_mixture(source["initial"]);
    return {source["components"].cast<Index>(),
            initial.type,
            source["background"].cast<bool>(),
            number(source, "regularization"),
            source["tolerance"].cast<std::optional<double>>(),
            source["max_steps"].cast<Index>(),
            MixtureStart{source["start"].cast<int>()},
            source["restarts"].cast<Index>(),
            source["seed"].cast<std::uint64_t>(),
            initial,
            view(source["initial_precisions"]),
            source["initial_bound"].cast<double>()};
}

MixturePrior to_prior(const py::dict& source) {
    return {source["dirichlet_process"].cast<bool>(),
            number(source, "concentration"),
            number(source, "mean_precision"),
            number(source, "degrees_of_freedom"),
            array(source, "mean"),
            array(source, "covariance")};
}

/// Fits observations, whose points may be parts.
template <class Here, class Elsewhere, class... Arguments>
auto fit_either(Here here, Elsewhere elsewhere, const py::tuple& data, const Arguments&... rest) {
    PointsOrParts points = data.attr("points").cast<PointsOrParts>();
    Parts* const parts = std::get_if<Parts>(&points);
    if (!parts) return released(here, to_observations(data), rest...);
    parts->noise = Noise{data.attr("noise").cast<int>()};
    return released(elsewhere, *parts, rest...);
}

py::dict from_mixture(Mixture mixture, const Execution& execution) {
    py::dict target;
    target["precisions"] = released(precisions, mixture, execution);
    target["type"] = static_cast<int>(mixture.type);
    target["dims"] = mixture.dims;
    target["weights"] = std::move(mixture.weights);
    target["means"] = std::move(mixture.means);
    target["covariances"] = std::move(mixture.covariances);
    target["precision_factors"] = std::move(mixture.precision_factors);
    target["background_box"] = std::move(mixture.background_box);
    target["background_weight"] = mixture.background_weight;
    return target;
}

py::dict from_result(MixtureResult& result, const Execution& execution) {
    py::dict target = from_mixture(std::move(result.mixture), execution);
    target["lower_bounds"] = std::move(result.lower_bounds);
    target["converged"] = result.converged;
    return target;
}

void bind_fits(py::module_& module) {
    module.def("gaussian_mixture",
               [](py::tuple data, py::dict options, const Execution& execution) {
                   auto fit = fit_either(gaussian_mixture, gaussian_mixture_of_parts, data,
                                         to_options(options), execution);
                   return from_result(fit, execution);
               });
    module.def("bayesian_mixture", [](py::tuple data, py::dict options, py::dict prior,
                                      const Execution& execution) {
        auto fit = fit_either(bayesian_mixture, bayesian_mixture_of_parts, data,
                              to_options(options), to_prior(prior), execution);
        MixturePrior& used = fit.prior;
        MixturePosterior& posterior = fit.posterior;
        return std::tuple(
            from_result(fit, execution),
            std::tuple(used.concentration, used.mean_precision, used.degrees_of_freedom,
                       std::move(used.mean), std::move(used.covariance)),
            std::tuple(std::move(posterior.concentrations), std::move(posterior.remainders),
                       std::move(posterior.mean_precisions),
                       std::move(posterior.degrees_of_freedom)));
    });
    module.def("expected_log_weights", [](py::dict posterior, Index dims) {
        return expected_log_weights(
            {array(posterior, "concentrations"), array(posterior, "remainders"),
             array(posterior, "mean_precisions"), array(posterior, "degrees_of_freedom")},
            dims);
    });
    module.def("mixture_update", [](py::dict mixture, Values sums, Values regularization,
                                    const Execution& execution) {
        return from_mixture(
            released(mixture_update, to_mixture(mixture), sums, regularization, execution),
            execution);
    });
}

}  // namespace

void bind_mixture(py::module_& module) {
    bind_fits(module);
    const auto bind_on_rows = [&](const char* name, auto function, auto convert) {
        module.def(name, [=](py::dict mixture, py::tuple data, const Execution& execution) {
            return convert(
                released(function, to_mixture(mixture), to_observations(data), execution));
        });
    };
    const auto as_it_is = [](auto result) { return result; };
    bind_on_rows("mixture_sums", mixture_sums, as_it_is);
    bind_on_rows("mixture_labels", mixture_labels, as_it_is);
    bind_on_rows("mixture_probabilities", mixture_probabilities, as_it_is);
    bind_on_rows("mixture_log_densities", mixture_log_densities, as_it_is);
    bind_on_rows("mixture_score", mixture_score, [](MixtureScore score) {
        return std::tuple(score.mean_log_density, score.bic, score.aic);
    });
    bind_on_rows("deconvolve", deconvolve, [](Deconvolved rows) {
        return std::tuple(std::move(rows.means), std::move(rows.covariances));
    });
    module.def("sample_mixture", [](py::dict mixture, Index count, std::uint64_t seed,
                                    const Execution& execution) {
        auto sample = released(sample_mixture, to_mixture(mixture), count, seed, execution);
        return std::tuple(std::move(sample.points), std::move(sample.labels));
    });
}

}  // namespace starfold::bindings
