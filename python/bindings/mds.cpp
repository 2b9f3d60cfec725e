#include "casters.hpp"

namespace starfold::bindings {

void bind_mds(py::module_&) {}

}  // namespace starfold::bindings
