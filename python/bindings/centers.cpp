#include "parts.hpp"

namespace starfold::bindings {
namespace {

using Centers = MatrixView<double>;
using Values = VectorView<double>;
using Weights = std::optional<Values>;

/// From starfold.cluster._centers.Start.
using Start = std::tuple<bool, std::optional<Centers>, Index, std::uint64_t>;

StartOptions options_of(const Start& start) {
    const auto& [plus_plus, centers, restarts, seed] = start;
    const Seeding seeding = plus_plus ? Seeding::kmeans_plus_plus : Seeding::random;
    return {seeding, or_empty(centers), restarts, seed};
}

void bind_placement(py::module_& module) {
    module.def(
        "nearest_centers",
        [](Points points, Centers centers, const Execution& execution) {
            return std::visit([&](auto view) { return nearest_centers(view, centers, execution); },
                              points);
        },
        WithoutGil());
    module.def(
        "assign",
        [](Points points, Centers centers, Weights weights, const Execution& execution) {
            const Values given = or_empty(weights);
            Assignment found = std::visit(
                [&](auto view) { return assign(view, centers, given, execution); }, points);
            return std::tuple(std::move(found.labels), found.inertia);
        },
        WithoutGil());
    module.def("center_distances", &center_distances<float>, WithoutGil());
    module.def("center_distances", &center_distances<double>, WithoutGil());
    module.def("fuzzy_memberships", &fuzzy_memberships<float>, WithoutGil());
    module.def("fuzzy_memberships", &fuzzy_memberships<double>, WithoutGil());
}

void bind_parts(py::module_& module) {
    module.def("summarize_part", [](py::tuple part, const Execution& execution) {
        const auto [rows, columns, error_columns, weight, largest, single, weighted, gaps] =
            released(summarize_part, to_observations(part), execution);
        return Summary{rows, columns, error_columns, weight, largest, single, weighted, gaps};
    });
    module.def("answer",
               [](Values question, py::tuple part, Index first_row, const Execution& execution) {
                   return released(answer, question, to_observations(part), first_row, execution);
               });
}

void bind_minibatch(py::module_& module) {
    using Progress = std::tuple<Values, Values, Index, Index>;
    module.def(
        "minibatch",
        [](Points points, std::optional<Progress> progress, Index clusters, const Start& start,
           Index start_rows, Index batch_size, Index epochs, double tolerance, Index patience,
           double ratio, Weights weights, const Execution& execution) {
            const MiniBatchOptions options{
                clusters,  options_of(start), start_rows, batch_size,       epochs,
                tolerance, patience,          ratio,      or_empty(weights)};
            const auto train = [&](auto view) {
                if (!progress) return minibatch_kmeans(view, options, execution);
                const auto& [centers, counts, steps, rows] = *progress;
                return minibatch_step(
                    {{centers.begin(), centers.end()}, {counts.begin(), counts.end()}, steps, rows},
                    view, options, execution);
            };
            MiniBatchModel model = std::visit(train, points);
            return std::tuple(std::move(model.centers), std::move(model.counts), model.steps,
                              model.rows_since_reassignment, model.inertia);
        },
        WithoutGil());
}

}  // namespace

void bind_centers(py::module_& module) {
    bind_placement(module);
    bind_parts(module);
    bind_minibatch(module);
    module.def(
        "kmeans",
        [](const PointsOrParts& points, Index clusters, const Start& start, Index steps,
           double tolerance, Weights weights, const Execution& execution) {
            const KMeansOptions options{clusters, options_of(start), steps, tolerance,
                                        or_empty(weights)};
            KMeansResult fit = std::visit(
                [&](const auto& rows) { return kmeans(rows, options, execution); }, points);
            return std::tuple(std::move(fit.centers), std::move(fit.labels), fit.inertia,
                              std::move(fit.sizes), fit.steps);
        },
        WithoutGil());
    module.def(
        "fuzzy_cmeans",
        [](const PointsOrParts& points, Index clusters, double fuzzifier, const Start& start,
           Index steps, double tolerance, Weights weights, const Execution& execution) {
            const FuzzyOptions options{clusters, fuzzifier, options_of(start),
                                       steps,    tolerance, or_empty(weights)};
            FuzzyResult fit = std::visit(
                [&](const auto& rows) { return fuzzy_cmeans(rows, options, execution); }, points);
            return std::tuple(std::move(fit.centers), fit.objective, fit.partition_coefficient,
                              fit.steps);
        },
        WithoutGil());
}

}  // namespace starfold::bindings
