#include "casters.hpp"

namespace starfold::bindings {

void bind_eigsh(py::module_&) {}

}  // namespace starfold::bindings
