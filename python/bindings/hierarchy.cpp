#include "casters.hpp"

namespace starfold::bindings {

void bind_hierarchy(py::module_& module) {
    module.def("cut_at_height", &cut_at_height, WithoutGil());
}

}  // namespace starfold::bindings
