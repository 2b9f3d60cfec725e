#include "casters.hpp"

namespace starfold::bindings {

void bind_tsne(py::module_&) {}

}  // namespace starfold::bindings
