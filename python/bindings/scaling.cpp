#include "casters.hpp"

namespace starfold::bindings {

void bind_scaling(py::module_& module) {
    module.def(
        "column_scales",
        [](Points points, bool robust, double clip, const Execution& execution) {
            const auto measure = [&](auto view) {
                return column_scales(view, {robust, clip}, execution);
            };
            ColumnScales found = std::visit(measure, points);
            return std::tuple(std::move(found.centers), std::move(found.scales),
                              std::move(found.lows), std::move(found.highs), std::move(found.tied));
        },
        WithoutGil());
    module.def("scale_columns", &scale_columns<double>, WithoutGil());
    module.def("scale_columns", &scale_columns<float>, WithoutGil());
    module.def("unscale_columns", &unscale_columns<double>, WithoutGil());
    module.def("unscale_columns", &unscale_columns<float>, WithoutGil());
}

}  // namespace starfold::bindings
