
#include "casters.hpp"

namespace starfold::bindings {
namespace {

LleMethod method_named(const std::string& name) {
    static const std::map<std::string, LleMethod> methods{{"standard", LleMethod::standard},
                                                          {"modified", LleMethod::modified},
                                                          {"ltsa", LleMethod::ltsa},
                                                          {"hessian", LleMethod::hessian}};
    return methods.at(name);
}

template <class T>
void bind_lle_precision(py::module_& module) {
    module.def(
        "locally_linear_embedding",
        [](MatrixView<T> rows, Index components, Index neighbors, const SearchOptions& search,
           bool bridge, const std::string& method, double regularization, double modified_tolerance,
           double tolerance, Index restarts, std::uint64_t seed, const Execution& execution) {
            const NeighborhoodOptions neighborhood{
                neighbors, search, bridge ? Disconnected::bridge : Disconnected::refuse};
            const LleOptions options{components,
                                     neighborhood,
                                     method_named(method),
                                     regularization,
                                     modified_tolerance,
                                     tolerance,
                                     restarts,
                                     seed};
            LleResult map = locally_linear_embedding(rows, options, execution);
            return std::tuple(std::move(map.embedding), map.reconstruction_error,
                              std::move(map.distinct_rows), std::move(map.component_sizes));
        },
        WithoutGil());
    module.def(
        "lle_transform",
        [](Points rows, MatrixView<T> points, const NeighborIndex& index,
           MatrixView<double> positions, Index neighbors, double regularization,
           const Execution& execution) {
            const LleModel<T> model{points, index, positions, neighbors, regularization};
            return std::visit([&](auto view) { return lle_transform(view, model, execution); },
                              rows);
        },
        WithoutGil());
}

}  // namespace

void bind_lle(py::module_& module) {
    bind_lle_precision<float>(module);
    bind_lle_precision<double>(module);
}

}  // namespace starfold::bindings
