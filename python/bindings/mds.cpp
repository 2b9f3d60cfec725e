
#include "casters.hpp"

namespace starfold::bindings {
namespace {

using Table = MatrixView<double>;

template <class Input>
void bind_transform(py::module_& module) {
    module.def(
        "mds_transform",
        [](Table positions, Table curve, const SearchOptions& search, Input fitted, Input queries,
           const Execution& execution) {
            const MdsMap map{positions, curve, search};
            return std::visit([&](auto a, auto b) { return mds_transform(map, a, b, execution); },
                              fitted, queries);
        },
        WithoutGil());
}

}  // namespace

void bind_mds(py::module_& module) {
    module.def(
        "mds",
        [](PointsOrDistances input, Index components, bool metric, Index steps, double tolerance,
           Index starts, bool classical, std::optional<Table> start, std::uint64_t seed,
           const SearchOptions& search, const Execution& execution) {
            const MdsOptions options{components, metric,          steps, tolerance, starts,
                                     classical,  or_empty(start), seed,  search};
            MdsResult fit =
                std::visit([&](auto view) { return mds(view, options, execution); }, input);
            return std::tuple(std::move(fit.positions), fit.stress, fit.normalized_stress,
                              fit.steps, std::move(fit.curve));
        },
        WithoutGil());
    bind_transform<Points>(module);
    bind_transform<Distances>(module);
    module.def(
        "dissimilarity_matrix",
        [](Points points, const SearchOptions& search, const Execution& execution) {
            return std::visit(
                [&](auto view) { return dissimilarity_matrix(view, search, execution); }, points);
        },
        WithoutGil());
    module.def(
        "trustworthiness",
        [](PointsOrDistances input, Table map, Index neighbors, Index sample, std::uint64_t seed,
           const SearchOptions& search, const Execution& execution) {
            const TrustworthinessOptions options{neighbors, sample, seed, search};
            return std::visit(
                [&](auto view) { return trustworthiness(view, map, options, execution); }, input);
        },
        WithoutGil());
}

}  // namespace starfold::bindings
