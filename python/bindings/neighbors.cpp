#include "map_search.hpp"

namespace starfold::bindings {
namespace {

auto arrays(Neighbors found) {
    return std::tuple(std::move(found.distances), std::move(found.indices));
}

auto arrays(NeighborGraph graph) {
    return std::tuple(std::move(graph.distances), std::move(graph.indices),
                      std::move(graph.offsets));
}

Diagonal diagonal(bool skip) { return skip ? Diagonal::skip : Diagonal::keep; }

/// One radius for all queries, or one each.
RadiusOptions radius_options(VectorView<double> radii, bool by_distance) {
    return radii.size == 1 ? RadiusOptions{radii[0], by_distance}
                           : RadiusOptions{0, by_distance, radii};
}

/// An object array of views, one a row, as scikit-learn returns radius queries.
py::array split_rows(const py::array& values, VectorView<Index> offsets) {
    py::array rows = py::module_::import("numpy").attr("empty")(offsets.size - 1, "object");
    auto* const slots = static_cast<PyObject**>(rows.mutable_data());
    for (Index i = 0; i + 1 < offsets.size; ++i) {
        Py_SETREF(slots[i],
                  py::object(values[py::slice(offsets[i], offsets[i + 1], 1)]).release().ptr());
    }
    return rows;
}

}  // namespace

void bind_neighbors(py::module_& module) {
    using Queries = std::optional<Points>;
    py::class_<NeighborIndex>(module, "NeighborIndex", py::module_local())
        .def(py::init([](Points points, const SearchOptions& search, const Execution& execution) {
            const py::gil_scoped_release without_gil;
            return std::visit([&](auto view) { return NeighborIndex(view, search, execution); },
                              points);
        }))
        .def(
            "nearest",
            [](const NeighborIndex& index, Queries queries, Index k, const Execution& execution) {
                const auto find = [&](auto view) { return index.nearest(view, k, execution); };
                return arrays(queries ? std::visit(find, *queries) : index.nearest(k, execution));
            },
            WithoutGil())
        .def(
            "within",
            [](const NeighborIndex& index, Queries queries, VectorView<double> radii,
               bool by_distance, const Execution& execution) {
                const RadiusOptions options = radius_options(radii, by_distance);
                const auto find = [&](auto view) { return index.within(view, options, execution); };
                return arrays(queries ? std::visit(find, *queries)
                                      : index.within(options, execution));
            },
            WithoutGil());

    py::class_<MapIndex>(module, "MapIndex", py::module_local())
        .def(py::init<VectorView<std::int32_t>>())
        .def(py::init([](Points points, const MapSearchOptions& search,
                         const Execution& execution) {
            const py::gil_scoped_release without_gil;
            return std::visit([&](auto view) { return MapIndex(view, search, execution); }, points);
        }));

    module.def(
        "approximate_knn",
        [](Points points, Index k, const SearchOptions& search, double recall, std::uint64_t seed,
           const Execution& execution) {
            const auto find = [&](auto view) {
                return approximate_knn(view, k, {search, recall, seed}, execution).neighbors;
            };
            return arrays(std::visit(find, points));
        },
        WithoutGil());
    module.def(
        "nearest",
        [](Distances distances, bool skip_diagonal, Index k, const Execution& execution) {
            const auto find = [&](auto view) {
                return nearest(view, k, diagonal(skip_diagonal), execution);
            };
            return arrays(std::visit(find, distances));
        },
        WithoutGil());
    module.def(
        "within",
        [](Distances distances, bool skip_diagonal, VectorView<double> radii, bool by_distance,
           const Execution& execution) {
            const auto find = [&](auto view) {
                return within(view, radius_options(radii, by_distance), diagonal(skip_diagonal),
                              execution);
            };
            return arrays(std::visit(find, distances));
        },
        WithoutGil());
    module.def(
        "validate_square",
        [](Distances distances, const Execution& execution) {
            std::visit([&](auto view) { validate(view, Diagonal::skip, execution); }, distances);
        },
        WithoutGil());
    module.def(
        "dissimilarities",
        [](MatrixView<double> queries, MatrixView<double> points, int kind,
           const Execution& execution) {
            return dissimilarities(queries, points, static_cast<Dissimilarity>(kind), execution);
        },
        WithoutGil());
    module.def("split_rows", &split_rows);
}

}  // namespace starfold::bindings
