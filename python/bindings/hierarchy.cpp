#include "casters.hpp"

namespace pybind11::detail {

/// From starfold.cluster._linkage.Pairs.
template <class T>
struct type_caster<starfold::PairDistances<T>> {
    PYBIND11_TYPE_CASTER(starfold::PairDistances<T>, const_name("Pairs"));

    bool load(handle source, bool) {
        if (!isinstance<tuple>(source)) return false;
        const auto values = starfold::bindings::as_array<T>(source.attr("values"), 1);
        if (!values) return false;
        const auto rows = source.attr("rows").cast<starfold::Index>();
        value = {static_cast<const T*>(values->data()), rows, values->size() == rows * rows};
        return value.square || values->size() == rows * (rows - 1) / 2;
    }
};

}  // namespace pybind11::detail

namespace starfold::bindings {
namespace {

using PointsOrPairs = std::variant<MatrixView<float>, MatrixView<double>, PairDistances<float>,
                                   PairDistances<double>>;

LinkageOptions options_of(const std::string& method, const SearchOptions& search) {
    static const std::map<std::string, Linkage> methods{
        {"single", Linkage::single},   {"complete", Linkage::complete},
        {"average", Linkage::average}, {"weighted", Linkage::weighted},
        {"ward", Linkage::ward},       {"centroid", Linkage::centroid},
        {"median", Linkage::median}};
    return {methods.at(method), search};
}

}  // namespace

void bind_hierarchy(py::module_& module) {
    module.def("cut_at_height", &cut_at_height, WithoutGil());
    module.def("cut_into", &cut_into, WithoutGil());
    module.def(
        "linkage",
        [](PointsOrPairs input, const std::string& method, const SearchOptions& search,
           const Execution& execution) {
            const LinkageOptions options = options_of(method, search);
            return std::visit([&](auto view) { return linkage(view, options, execution); }, input);
        },
        WithoutGil());
    module.def(
        "constrained_linkage",
        [](PointsOrPairs input, VectorView<Index> edges, const std::string& method,
           const SearchOptions& search, const Execution& execution) {
            const LinkageOptions options = options_of(method, search);
            ConstrainedHierarchy result = std::visit(
                [&](auto view) { return constrained_linkage(view, edges, options, execution); },
                input);
            return std::tuple(std::move(result.merges), result.components);
        },
        WithoutGil());

    module.def(
        "divisive_linkage",
        [](Points points, Index restarts, std::uint64_t seed, const Execution& execution) {
            return std::visit(
                [&](auto view) { return divisive_linkage(view, {restarts, seed}, execution); },
                points);
        },
        WithoutGil());
    module.def(
        "divisive_clusters",
        [](Points points, Index clusters, Index restarts, std::uint64_t seed,
           const Execution& execution) {
            DivisiveClusters result = std::visit(
                [&](auto view) {
                    return divisive_clusters(view, clusters, {restarts, seed}, execution);
                },
                points);
            return std::tuple(std::move(result.labels), std::move(result.children),
                              std::move(result.planes));
        },
        WithoutGil());
    module.def(
        "divisive_predict",
        [](Points queries, VectorView<Index> children, VectorView<double> planes,
           const Execution& execution) {
            return std::visit(
                [&](auto view) { return divisive_predict(view, children, planes, execution); },
                queries);
        },
        WithoutGil());
}

}  // namespace starfold::bindings
