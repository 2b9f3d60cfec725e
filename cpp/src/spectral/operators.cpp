#include "spectral/operators.hpp"

#include "base/check.hpp"
#include "base/instantiate.hpp"
#include "linalg/lower_products.hpp"
#include "spectral/sparse_product.hpp"

namespace starfold {

template <class T>
SymmetricOperator dense_operator(MatrixView<T> matrix, Job& job) {
    const Index size = matrix.rows;
    require(matrix.cols == size, "the matrix must be square, but is ", size, " x ", matrix.cols);
    const auto apply = [matrix, &job](const double* vectors, Index count, double* products) {
        multiply_by_lower(matrix, [](auto value) { return value; }, vectors, count, products, job);
    };
    return {size, apply, lower_block};
}

SymmetricOperator sparse_operator(SparseView matrix, Job& job) {
    const SparseProduct product(matrix, job);
    return {matrix.size, product, 2, 4.0 * (matrix.offsets[matrix.size] + matrix.size)};
}

#define INSTANTIATE(T) template SymmetricOperator dense_operator(MatrixView<T>, Job&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
