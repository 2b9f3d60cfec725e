#include "casters.hpp"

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
}

}  // namespace starfold::bindings
