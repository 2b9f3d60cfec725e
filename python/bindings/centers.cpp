#include "casters.hpp"

namespace starfold::bindings {

void bind_centers(py::module_&) {}

}  // namespace starfold::bindings
