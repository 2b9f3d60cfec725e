#include "linalg/operators.hpp"

#include "base/check.hpp"
#include "base/instantiate.hpp"
#include "linalg/sparse_product.hpp"
#include "linalg/vectors.hpp"

namespace starfold {

template <class T>
SymmetricOperator dense_operator(MatrixView<T> matrix, Job& job) {
    const Index size = matrix.rows;
    require(matrix.cols == size, "the matrix must be square, but is ", size, " x ", matrix.cols);
    const auto apply = [matrix, size, &job](const double* vectors, Index count, double* products) {
        std::fill_n(products, count * size, 0.0);
        job.for_blocks(size, (grain_for(size / 2) + 15) / 16 * 16, [&](Index begin, Index end) {
            add_dots({products + begin, count, end - begin, size}, {vectors, count, size, size},
                     Slab<const T>{matrix.row(begin), end - begin, size, size});
        });
    };
    return {size, apply, 4};  // Reading the matrix takes as long as that many products.
}

SymmetricOperator sparse_operator(SparseView matrix, Job& job) {
    const SparseProduct product(matrix, job);
    return {matrix.size, product, 2, 4.0 * (matrix.offsets[matrix.size] + matrix.size)};
}

#define INSTANTIATE(T) template SymmetricOperator dense_operator(MatrixView<T>, Job&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
