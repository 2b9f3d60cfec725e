#include "casters.hpp"

namespace starfold::bindings {

void bind_lle(py::module_&) {}

}  // namespace starfold::bindings
