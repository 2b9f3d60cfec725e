
#include "casters.hpp"
#include "path_method.hpp"

namespace starfold::bindings {
namespace {

template <class View>
constexpr bool holds_points = std::is_constructible_v<Points, View>;

/// The unit, the axes and the offsets.
using Placement = std::tuple<double, MatrixView<double>, VectorView<double>>;

ScalingView scaling_of(const Placement& placement) {
    const auto& [unit, axes, offsets] = placement;
    return {unit, axes, offsets};
}

auto arrays(Scaling scaling) {
    return std::tuple(std::move(scaling.embedding), std::move(scaling.eigenvalues),
                      scaling.converged, scaling.unit, std::move(scaling.axes),
                      std::move(scaling.offsets));
}

void bind_classical_mds(py::module_& module) {
    module.def(
        "classical_mds",
        [](PointsOrDistances input, const SearchOptions& search, Index components,
           const Execution& execution) {
            const auto fit = [&](auto view) {
                if constexpr (holds_points<decltype(view)>) {
                    return classical_mds(view, search, {components}, execution);
                } else {
                    return classical_mds(view, {components}, execution);
                }
            };
            return arrays(std::visit(fit, input));
        },
        WithoutGil());
    module.def(
        "classical_mds_transform",
        [](Placement placement, Points fitted, Points queries, const SearchOptions& search,
           const Execution& execution) {
            const auto place = [&](auto known, auto view) {
                return classical_mds_transform(scaling_of(placement), known, view, search,
                                               execution);
            };
            return std::visit(place, fitted, queries);
        },
        WithoutGil());
    module.def(
        "classical_mds_place",
        [](Placement placement, Distances queries, const Execution& execution) {
            const ScalingView model = scaling_of(placement);
            return std::visit(
                [&](auto view) { return classical_mds_transform(model, view, execution); },
                queries);
        },
        WithoutGil());
}

}  // namespace

void bind_isomap(py::module_& module) {
    bind_classical_mds(module);
    module.def(
        "isomap",
        [](PointsOrDistances input, Index neighbors, std::optional<double> radius,
           const SearchOptions& search, bool bridge, std::optional<Index> landmarks,
           std::uint64_t seed, const std::string& method, Index components, bool dense,
           double tolerance, Index max_restarts, const Execution& execution) {
            const IsomapOptions options{
                {neighbors, search, bridge ? Disconnected::bridge : Disconnected::refuse},
                radius,
                landmarks,
                seed,
                path_method(method),
                {components, dense, tolerance, max_restarts}};
            IsomapResult map =
                std::visit([&](auto view) { return isomap(view, options, execution); }, input);
            return std::tuple(arrays(std::move(map.scaling)), std::move(map.geodesics),
                              std::move(map.landmarks), std::move(map.landmark_geodesics),
                              std::move(map.distinct_rows), std::move(map.twins),
                              std::move(map.component_sizes));
        },
        WithoutGil());
    module.def(
        "isomap_transform",
        [](Placement placement, decltype(IsomapView::geodesics) geodesics,
           VectorView<Index> distinct_rows, VectorView<std::int32_t> twins, Index neighbors,
           std::optional<double> radius, const NeighborIndex* index, PointsOrDistances queries,
           const Execution& execution) {
            const IsomapView model{
                scaling_of(placement), geodesics, distinct_rows, twins, neighbors, radius};
            const auto place = [&](auto view) {
                if constexpr (holds_points<decltype(view)>) {
                    if (!index) throw std::invalid_argument("points need an index");
                    return isomap_transform(model, *index, view, execution);
                } else {
                    return isomap_transform(model, view, execution);
                }
            };
            return std::visit(place, queries);
        },
        WithoutGil());
    module.def("reconstruction_error", &reconstruction_error, WithoutGil());
}

}  // namespace starfold::bindings
