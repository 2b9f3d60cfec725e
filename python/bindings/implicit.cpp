#include "formulas.hpp"
namespace starfold::bindings {
namespace {

auto by_field(std::vector<Relation>& relations) {
    std::vector<Formula> formulas;
    Array<double> scatters, strengths;
    for (auto& [formula, scatter, strength] : relations) {
        formulas.push_back(std::move(formula));
        scatters.push_back(scatter);
        strengths.push_back(strength);
    }
    return std::tuple(std::move(formulas), std::move(scatters), std::move(strengths));
}

using Scales = std::vector<std::pair<double, bool>>;

}  // namespace

void bind_implicit(py::module_& module) {
    module.def("formula_text", [](const Formula& formula, const std::vector<std::string>& names,
                                  int digits) { return to_text(formula, names, digits); });
    module.def("formula_latex", [](const Formula& formula, const std::vector<std::string>& names,
                                   int digits) { return to_latex(formula, names, digits); });
    module.def(
        "find_relations",
        [](const Points& points, std::optional<MatrixView<double>> errors,
           const FormulaSearchOptions& search, Index max_relations, double min_strength,
           const Execution& execution) {
            const ImplicitOptions options{search, max_relations, min_strength, or_empty(errors)};
            ImplicitResult found = std::visit(
                [&](auto rows) { return find_relations(rows, options, execution); }, points);
            Scales scales;
            for (const auto& [spread, relative] : found.scales)
                scales.emplace_back(spread, relative);
            return std::tuple(by_field(found.relations), by_field(found.front), found.best, scales,
                              found.evaluations);
        },
        WithoutGil());
    module.def(
        "relation_residuals",
        [](const Formula& formula, double scatter, const Scales& given, const Points& points,
           const Execution& execution) {
            std::vector<ColumnScale> scales;
            for (const auto& [spread, relative] : given) scales.push_back({spread, relative});
            const auto residuals = [&](auto rows) {
                return relation_residuals({formula, scatter}, scales, rows, execution);
            };
            return std::visit(residuals, points);
        },
        WithoutGil());
}

}  // namespace starfold::bindings
