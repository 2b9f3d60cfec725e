#include "casters.hpp"

PYBIND11_MODULE(_core, module) {
    using namespace starfold;
    module.attr("simd_level") = simd_level();
    module.def("default_threads", &default_threads);
    module.def("set_default_threads", &set_default_threads);
    py::register_local_exception_translator([](std::exception_ptr error) {
        try {
            std::rethrow_exception(error);
        } catch (const OutOfMemory& refusal) {
            py::set_error(PyExc_MemoryError, refusal.what());
        }
    });
    bindings::bind_neighbors(module);
    bindings::bind_graph(module);
    bindings::bind_density(module);
    bindings::bind_centers(module);
    bindings::bind_som(module);
    bindings::bind_hierarchy(module);
    bindings::bind_mixture(module);
    bindings::bind_eigsh(module);
    bindings::bind_pca(module);
    bindings::bind_kernel_pca(module);
    bindings::bind_isomap(module);
    bindings::bind_lle(module);
    bindings::bind_mds(module);
    bindings::bind_tsne(module);
    bindings::bind_umap(module);
    bindings::bind_outlier(module);
    bindings::bind_neural(module);
    bindings::bind_symbolic(module);
    bindings::bind_implicit(module);
    bindings::bind_significance(module);
    bindings::bind_scaling(module);
}
