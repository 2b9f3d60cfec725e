#include "parts.hpp"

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

template <class Fitted, class Errors = Fitted>
void bind_fits(py::module_& module) {
    module.def(
        "pca",
        [](const Fitted& points, const Keep& keep, int solver, Index passes, Index spare,
           double tolerance, std::uint64_t seed, const Execution& execution) {
            return parts(pca(points,
                             {count_of(keep), PcaSolver{solver}, passes, spare, tolerance, seed},
                             execution));
        },
        WithoutGil());
    module.def(
        "weighted_pca",
        [](const Fitted& points, [[maybe_unused]] std::optional<Errors> errors, const Keep& keep,
           Index steps, double tolerance, std::uint64_t seed, const Execution& execution) {
            const WeightedPcaOptions options{count_of(keep), steps, tolerance, seed};
            WeightedPca fit;
            if constexpr (std::is_same_v<Fitted, Parts>) {
                fit = weighted_pca(points, options, execution);
            } else {
                fit = weighted_pca(points, or_empty(errors), options, execution);
            }
            return std::tuple(parts(std::move(fit.model)), fit.error_scale,
                              std::move(fit.empty_columns), fit.steps, fit.converged);
        },
        WithoutGil());
}

template <class T>
void bind_pca_precision(py::module_& module) {
    using Table = MatrixView<T>;
    bind_fits<Table>(module);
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
    bind_pca_precision<float>(module);
    bind_pca_precision<double>(module);
    bind_fits<Parts, MatrixView<double>>(module);
    module.def(
        "merge_scatters",
        [](const Sums& first, const Sums& second, const Execution& execution) {
            const auto& [rows, mean, sums] = first;
            Scatter all = merge({rows, {mean.begin(), mean.end()}, {sums.begin(), sums.end()}},
                                std::make_from_tuple<ScatterView>(second), execution);
            return std::tuple(all.rows, std::move(all.mean), std::move(all.sums));
        },
        WithoutGil());
    module.def(
        "pca_of_scatter",
        [](const Sums& sums, const Keep& keep, const Execution& execution) {
            return parts(pca(std::make_from_tuple<ScatterView>(sums), count_of(keep), execution));
        },
        WithoutGil());
}

}  // namespace starfold::bindings
