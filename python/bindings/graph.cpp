#include "casters.hpp"
#include "path_method.hpp"

namespace starfold::bindings {

void bind_graph(py::module_& module) {
    module.def(
        "minimum_spanning_tree",
        [](PointsOrDistances input, Index min_samples, const SearchOptions& search,
           const Execution& execution) {
            SpanningTree tree = std::visit(
                [&](auto view) {
                    return minimum_spanning_tree(view, {min_samples, 1, search}, execution);
                },
                input);
            return std::tuple(std::move(tree.edges), std::move(tree.weights));
        },
        WithoutGil());

    py::register_local_exception<NegativeCycle>(module, "NegativeCycleError", PyExc_ValueError);
    module.def(
        "shortest_path",
        [](DistanceMatrix<double> graph, const std::string& method, bool directed, bool unweighted,
           bool predecessors, std::optional<VectorView<Index>> sources,
           const Execution& execution) {
            ShortestPaths paths = shortest_path(
                graph, {path_method(method), directed, unweighted, predecessors, sources},
                execution);
            return std::tuple(std::move(paths.distances), std::move(paths.predecessors));
        },
        WithoutGil());
}

}  // namespace starfold::bindings
