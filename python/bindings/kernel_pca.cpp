#include "casters.hpp"

namespace starfold::bindings {

void bind_kernel_pca(py::module_&) {}

}  // namespace starfold::bindings
