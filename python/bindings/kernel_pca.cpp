
#include "casters.hpp"

namespace starfold::bindings {
namespace {

/// From starfold.decomposition._kernel_map.Kernel.
using KernelFields = std::tuple<std::string, std::optional<double>, double, double>;
using Values = VectorView<double>;

Kernel kernel_of(const KernelFields& fields) {
    static const std::map<std::string, KernelKind> kinds{
        {"linear", KernelKind::linear},          {"poly", KernelKind::polynomial},
        {"sigmoid", KernelKind::sigmoid},        {"rbf", KernelKind::rbf},
        {"laplacian", KernelKind::laplacian},    {"cosine", KernelKind::cosine},
        {"precomputed", KernelKind::precomputed}};
    const auto& [name, gamma, degree, coef0] = fields;
    return {kinds.at(name), gamma, degree, coef0};
}

auto arrays(FittedKernelMap fitted) {
    const auto array = [](const std::vector<double>& v) {
        return Array<double>(v.begin(), v.end());
    };
    const KernelMap& map = fitted.map;
    return std::tuple(map.kernel.gamma, array(map.origin), map.unit, array(map.offsets),
                      array(map.intercept), std::move(fitted.basis), std::move(fitted.weights));
}

}  // namespace

void bind_kernel_pca(py::module_& module) {
    module.def(
        "kernel_pca",
        [](Points rows, Index components, const KernelFields& kernel, bool drop_zeros,
           Index landmarks, std::uint64_t seed, double tolerance, Index max_restarts,
           std::optional<double> penalty, const Execution& execution) {
            const KernelPcaOptions options{components, kernel_of(kernel), drop_zeros,   landmarks,
                                           seed,       tolerance,         max_restarts, penalty};
            KernelPcaResult fit =
                std::visit([&](auto view) { return kernel_pca(view, options, execution); }, rows);
            return std::tuple(std::move(fit.eigenvalues), std::move(fit.eigenvectors),
                              fit.converged, arrays(std::move(fit.forward)),
                              arrays(std::move(fit.inverse)));
        },
        WithoutGil());
    module.def(
        "apply_kernel_map",
        [](const KernelFields& kernel, Values origin, double unit, Values offsets, Values intercept,
           Points basis, MatrixView<double> weights, Points queries, const Execution& execution) {
            const auto list = [](Values v) { return std::vector<double>(v.begin(), v.end()); };
            const KernelMap map{kernel_of(kernel), list(origin), unit, list(offsets),
                                list(intercept)};
            return std::visit(
                [&](auto a, auto b) { return apply_kernel_map(map, a, weights, b, execution); },
                basis, queries);
        },
        WithoutGil());
}

}  // namespace starfold::bindings
