#include "casters.hpp"

namespace starfold::bindings {

void bind_umap(py::module_&) {}

}  // namespace starfold::bindings
