#include "casters.hpp"

namespace starfold::bindings {

void bind_isomap(py::module_&) {}

}  // namespace starfold::bindings
