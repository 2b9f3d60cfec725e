
#include "casters.hpp"

namespace starfold::bindings {
namespace {

// From starfold.linalg._eigsh.
using Sparse = std::tuple<VectorView<double>, VectorView<Index>, VectorView<Index>>;
using Callback = std::tuple<Index, py::function>;
using Matrix = std::variant<MatrixView<double>, MatrixView<float>, Sparse, Callback>;

template <class T>
SymmetricMatrix matrix_of(MatrixView<T> dense) {
    return dense;
}

SymmetricMatrix matrix_of(const Sparse& sparse) {
    const auto& [values, offsets, columns] = sparse;
    if (offsets.size < 1 || offsets[offsets.size - 1] > std::min(values.size, columns.size))
        throw std::invalid_argument("the sparse matrix's offsets run past its entries");
    return SparseView{values.data, offsets.size - 1, offsets.data, columns.data};
}

SymmetricMatrix matrix_of(const Callback& callback) {
    const Index size = std::get<0>(callback);
    const auto apply = [size, &callback](const double* vectors, Index count, double* products) {
        const py::gil_scoped_acquire gil;
        const py::object answer =
            std::get<1>(callback)(py::array_t<double>({count, size}, vectors));
        const auto found = answer.cast<MatrixView<double>>();
        if (found.rows != count || found.cols != size)
            throw std::invalid_argument("the operator's product has the wrong shape");
        std::copy_n(found.data, count * size, products);
    };
    return SymmetricOperator{size, apply};
}

std::optional<SymmetricMatrix> matrix_of(const std::optional<Matrix>& matrix) {
    if (!matrix) return {};
    return std::visit([](const auto& kind) { return matrix_of(kind); }, *matrix);
}

}  // namespace

void bind_eigsh(py::module_& module) {
    using Given = const std::optional<Matrix>&;
    module.def(
        "eigsh",
        [](Given matrix, Given mass, Given inverse, std::optional<double> shift, Index count,
           int which, double tolerance, Index restarts, Index basis,
           std::optional<VectorView<double>> start, std::uint64_t seed,
           const Execution& execution) {
            const EigshOptions options{
                {count, Spectrum{which}, tolerance, restarts, basis, or_empty(start), seed},
                shift,
                matrix_of(mass),
                matrix_of(inverse)};
            Eigenpairs pairs = eigsh(matrix_of(matrix).value(), options, execution);
            return std::tuple(std::move(pairs.values), std::move(pairs.vectors),
                              std::move(pairs.residuals), pairs.converged);
        },
        WithoutGil());
}

}  // namespace starfold::bindings
