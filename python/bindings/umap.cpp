
#include "map_search.hpp"

namespace starfold::bindings {
namespace {

using Curve = std::pair<double, double>;
using Memberships = std::pair<Index, double>;
using Descent = std::tuple<std::optional<Index>, double, double, Index>;
using MapStart = std::variant<MatrixView<double>, std::string>;

template <class Options, class Values>
Options options_of(const Values& values) {
    return std::apply([](auto... each) { return Options{each...}; }, values);
}

decltype(UmapOptions::start) start_of(const MapStart& start) {
    static const std::map<std::string, UmapStart> kinds{{"auto", UmapStart::automatic},
                                                        {"spectral", UmapStart::spectral},
                                                        {"pca", UmapStart::pca},
                                                        {"random", UmapStart::random}};
    if (const auto* name = std::get_if<std::string>(&start)) return kinds.at(*name);
    return std::get<MatrixView<double>>(start);
}

}  // namespace

void bind_umap(py::module_& module) {
    module.def("umap_curve", [](double min_dist, double spread) {
        const auto [a, b] = umap_curve(min_dist, spread);
        return Curve(a, b);
    });
    module.def(
        "umap",
        [](MapInput input, Index components, const MapSearchOptions& search,
           Memberships memberships, double mix, Curve curve, const MapStart& start, Descent descent,
           const Execution& execution) {
            UmapResult map = umap(input,
                                  {components, search, options_of<UmapMemberships>(memberships),
                                   mix, options_of<UmapCurve>(curve), start_of(start),
                                   options_of<UmapDescent>(descent), search.seed},
                                  execution);
            return std::tuple(
                std::move(map.embedding), std::move(map.twins),
                std::tuple(std::move(map.weights), std::move(map.columns), std::move(map.offsets)));
        },
        WithoutGil());
    module.def(
        "umap_transform",
        [](MatrixView<double> embedding, Memberships memberships, Curve curve,
           const MapIndex& fitted, MapInput queries, const Execution& execution) {
            const UmapView map{embedding, options_of<UmapMemberships>(memberships),
                               options_of<UmapCurve>(curve)};
            return umap_transform(map, fitted, queries, execution);
        },
        WithoutGil());
    module.def(
        "umap_gradient",
        [](VectorView<double> weights, VectorView<Index> columns, VectorView<Index> offsets,
           MatrixView<double> positions, Curve curve, Descent descent, const Execution& execution) {
            return umap_gradient({weights.data, offsets.size - 1, offsets.data, columns.data},
                                 positions, options_of<UmapCurve>(curve),
                                 options_of<UmapDescent>(descent), execution);
        },
        WithoutGil());
}

}  // namespace starfold::bindings
