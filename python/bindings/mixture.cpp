#include "casters.hpp"

namespace starfold::bindings {

void bind_mixture(py::module_&) {}

}  // namespace starfold::bindings
