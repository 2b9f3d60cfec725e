
#include "map_search.hpp"

namespace starfold::bindings {
namespace {

TsneCostOptions cost_options(double perplexity, const MapSearchOptions& search,
                             const std::string& method, double angle) {
    static const std::map<std::string, TsneMethod> methods{{"auto", TsneMethod::automatic},
                                                           {"barnes_hut", TsneMethod::barnes_hut},
                                                           {"exact", TsneMethod::exact}};
    return {perplexity, search, methods.at(method), angle};
}

}  // namespace

void bind_tsne(py::module_& module) {
    module.def(
        "tsne",
        [](MapInput rows, Index components, double perplexity, const MapSearchOptions& search,
           const std::string& method, double angle, double early_exaggeration, Index early_steps,
           double exaggeration, std::optional<double> rate, Index steps, double tolerance,
           Index patience, double gradient_norm, std::variant<MatrixView<double>, std::string> init,
           const Execution& execution) {
            TsneOptions options{components,
                                cost_options(perplexity, search, method, angle),
                                {early_exaggeration, early_steps, exaggeration, rate, steps,
                                 tolerance, patience, gradient_norm},
                                TsneStart::pca,
                                search.seed};
            if (const auto* given = std::get_if<MatrixView<double>>(&init)) {
                options.start = *given;
            } else if (std::get<std::string>(init) == "random") {
                options.start = TsneStart::random;
            }
            TsneResult map = tsne(rows, options, execution);
            return std::tuple(std::move(map.embedding), std::move(map.twins), map.kl_divergence,
                              map.learning_rate, map.steps);
        },
        WithoutGil());
    module.def("tsne_transform", &tsne_transform, WithoutGil());
    module.def(
        "tsne_cost",
        [](MapInput rows, MatrixView<double> positions, double perplexity,
           const MapSearchOptions& search, const std::string& method, double angle,
           const Execution& execution) {
            TsneCost cost = tsne_cost(rows, positions,
                                      cost_options(perplexity, search, method, angle), execution);
            return std::tuple(std::tuple(std::move(cost.affinities), std::move(cost.columns),
                                         std::move(cost.offsets)),
                              cost.kl_divergence, std::move(cost.gradient));
        },
        WithoutGil());
}

}  // namespace starfold::bindings
