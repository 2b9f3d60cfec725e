// How rows in parts, and the rows of one part, cross from Python.
#pragma once

#include "casters.hpp"

namespace starfold::bindings {

using PointsOrParts = std::variant<MatrixView<float>, MatrixView<double>, Parts>;

/// starfold.distributed._parts.Summary.
using Summary = std::tuple<Index, Index, Index, double, double, bool, bool, bool>;

/// From starfold._observations.Observations.
inline Observations to_observations(const py::tuple& source) {
    using Weights = std::optional<VectorView<double>>;
    const py::object errors = source.attr("errors");
    return {source.attr("points").cast<Points>(), Noise{source.attr("noise").cast<int>()},
            errors.is_none() ? Points{} : errors.cast<Points>(),
            or_empty(source.attr("weights").cast<Weights>())};
}

/// Calls a function of the core, whose arguments are all converted, without the GIL.
template <class Function, class... Arguments>
auto released(Function function, const Arguments&... arguments) {
    const py::gil_scoped_release release;
    return function(arguments...);
}

}  // namespace starfold::bindings

namespace pybind11::detail {

/// From starfold.distributed._parts.Parts. Its exceptions go out through the core.
template <>
struct type_caster<starfold::Parts> {
    PYBIND11_TYPE_CASTER(starfold::Parts, const_name("Parts"));

    bool load(handle source, bool) {
        using namespace starfold;
        if (!hasattr(source, "ask")) return false;
        for (const handle summary : source.attr("summaries")) {
            const auto build = [](auto... fields) { return PartSummary{fields...}; };
            value.summaries.push_back(std::apply(build, summary.cast<bindings::Summary>()));
        }
        value.ask = [source](VectorView<double> question, VectorView<Index> numbers,
                             Gathering gathering) {
            const gil_scoped_acquire gil;
            const object gathered = source.attr("ask")(
                array_t<double>(question.size, question.data),
                array_t<Index>(numbers.size, numbers.data), gathering == Gathering::joined);
            const auto values = gathered.cast<VectorView<double>>();
            return Array<double>(values.begin(), values.end());
        };
        return true;
    }
};

}  // namespace pybind11::detail
