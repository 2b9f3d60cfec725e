
#include "casters.hpp"

namespace starfold::bindings {
namespace {

using Values = VectorView<double>;
// From starfold.decomposition._linear.
using Keep = std::tuple<Index, double, bool>;
using Model = std::tuple<Values, Values, Values, double, double, bool, bool>;
using Sums = std::tuple<Index, Values, Values>;

ComponentCount count_of(const Keep& keep) {
    const auto& [count, fraction, by_evidence] = keep;
    return {count, fraction, by_evidence};
}

PcaView view_of(const Model& model) {
    const auto& [mean, components, variances, noise, error_scale, whiten, takes_gaps] = model;
    return {mean, components, variances, noise, error_scale, whiten, takes_gaps};
}

auto parts(Pca model) {
    return std::tuple(std::move(model.mean), std::move(model.components),
                      std::move(model.variances), model.total_variance, model.noise_variance);
}

template <class T>
void bind_precision(py::module_& module) {
    using Table = MatrixView<T>;
    module.def(
        "pca",
        [](Table points, const Keep& keep, int solver, Index passes, Index spare, double tolerance,
           std::uint64_t seed, const Execution& execution) {
            return parts(pca(points,
                             {count_of(keep), PcaSolver{solver}, passes, spare, tolerance, seed},
                             execution));
        },
        WithoutGil());
    module.def(
        "weighted_pca",
        [](Table points, std::optional<Table> errors, const Keep& keep, Index steps,
           double tolerance, std::uint64_t seed, const Execution& execution) {
            WeightedPca fit = weighted_pca(points, or_empty(errors),
                                           {count_of(keep), steps, tolerance, seed}, execution);
            return std::tuple(parts(std::move(fit.model)), fit.error_scale,
                              std::move(fit.empty_columns), fit.steps, fit.converged);
        },
        WithoutGil());
    module.def(
        "add_to_scatter",
        [](Table points, const Sums& before, const Execution& execution) {
            Scatter all = merge(scatter(points, execution),
                                std::make_from_tuple<ScatterView>(before), execution);
            return std::tuple(all.rows, std::move(all.mean), std::move(all.sums));
        },
        WithoutGil());
    module.def(
        "pca_scores",
        [](Table points, std::optional<Table> errors, const Model& model,
           const Execution& execution) {
            return pca_scores(points, or_empty(errors), view_of(model), execution);
        },
        WithoutGil());
    module.def(
        "pca_rows",
        [](Table scores, const Model& model, const Execution& execution) {
            return pca_rows(scores, view_of(model), execution);
        },
        WithoutGil());
    module.def(
        "pca_log_density",
        [](Table points, const Model& model, const Execution& execution) {
            return pca_log_density(points, view_of(model), execution);
        },
        WithoutGil());
}

}  // namespace

void bind_pca(py::module_& module) {
    bind_precision<float>(module);
    bind_precision<double>(module);
    module.def(
        "pca_of_scatter",
        [](const Sums& sums, const Keep& keep, const Execution& execution) {
            return parts(pca(std::make_from_tuple<ScatterView>(sums), count_of(keep), execution));
        },
        WithoutGil());
}

}  // namespace starfold::bindings
