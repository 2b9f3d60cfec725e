#include "parts.hpp"

namespace starfold::bindings {
namespace {

using Prototypes = MatrixView<double>;
using Weights = std::optional<VectorView<double>>;

/// From starfold.cluster._som.Grid.
using Shape = std::tuple<Index, Index, bool, bool>;

SomGrid grid_of(const Shape& shape) {
    const auto& [rows, columns, hexagonal, toroidal] = shape;
    return {rows, columns, hexagonal, toroidal};
}

template <class Fitted, class Errors = Fitted>
void bind_fit(py::module_& module) {
    module.def(
        "self_organizing_map",
        [](const Fitted& points, [[maybe_unused]] std::optional<Errors> errors, const Shape& shape,
           Index epochs, double first_sigma, double last_sigma, bool random_start,
           std::optional<Prototypes> start, std::uint64_t seed, Weights weights,
           const Execution& execution) {
            const SomOptions options{grid_of(shape), epochs,           first_sigma,
                                     last_sigma,     random_start,     or_empty(start),
                                     seed,           or_empty(weights)};
            if constexpr (std::is_same_v<Fitted, Parts>) {
                return self_organizing_map(points, options, execution);
            } else {
                return self_organizing_map(points, or_empty(errors), options, execution);
            }
        },
        WithoutGil());
}

template <class T>
void bind_som_precision(py::module_& module) {
    using Values = MatrixView<T>;
    using Errors = std::optional<Values>;
    bind_fit<Values>(module);
    module.def(
        "winning_nodes",
        [](Values points, Errors errors, Prototypes prototypes, const Execution& execution) {
            return winning_nodes(points, or_empty(errors), prototypes, execution);
        },
        WithoutGil());
    module.def(
        "som_quality",
        [](Values points, Errors errors, Prototypes prototypes, const Shape& shape, Weights weights,
           const Execution& execution) {
            const SomQuality quality = som_quality(points, or_empty(errors), prototypes,
                                                   grid_of(shape), or_empty(weights), execution);
            return std::pair(quality.quantization_error, quality.topographic_error);
        },
        WithoutGil());
}

}  // namespace

void bind_som(py::module_& module) {
    bind_som_precision<float>(module);
    bind_som_precision<double>(module);
    bind_fit<Parts, MatrixView<double>>(module);
    module.def(
        "som_layout",
        [](Prototypes prototypes, const Shape& shape, const Execution& execution) {
            return std::pair(node_positions(grid_of(shape), execution),
                             u_matrix(prototypes, grid_of(shape), execution));
        },
        WithoutGil());
}

}  // namespace starfold::bindings
