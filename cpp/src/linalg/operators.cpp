#include "linalg/operators.hpp"

#include <memory>

#include "base/check.hpp"
#include "base/instantiate.hpp"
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
    // Once the matrix must come from memory, more vectors are all but free.
    return {size, apply, size > 1500 ? 8 : 4};
}

SymmetricOperator sparse_operator(SparseView matrix, Job& job) {
    const Index size = matrix.size;
    require_rows(size);
    require(matrix.offsets[0] == 0 && std::is_sorted(matrix.offsets, matrix.offsets + size + 1),
            "the sparse matrix's offsets must ascend from 0");
    const Index entries = matrix.offsets[size];
    const auto columns = std::make_shared<Array<Id>>(entries);
    job.for_each(entries, 4 * light_grain, [&](Index e) {
        if (matrix.columns[e] < 0 || matrix.columns[e] >= size)
            require(false, "the sparse matrix has column ", matrix.columns[e], " of ", size);
        (*columns)[e] = matrix.columns[e];
    });
    // Two vectors go side by side, so that one fetch serves both.
    using Pair = simd::Vector<double, 2>;
    const auto pairs = std::make_shared<Array<Pair>>(size);
    const auto apply = [=, &job](const double* vectors, Index count, double* products) {
        Pair* const x = pairs->data();
        const Id* const places = columns->data();
        for (Index v = 0; v < count; v += 2) {
            const Index first = v * size, second = std::min(v + 1, count - 1) * size;
            job.for_each(size, light_grain,
                         [&](Index i) { x[i] = Pair{vectors[first + i], vectors[second + i]}; });
            job.for_each(size, grain_for(4 * entries / size + 8), [&](Index i) {
                Pair sum{};
                for (Index e = matrix.offsets[i]; e < matrix.offsets[i + 1]; ++e)
                    sum += matrix.values[e] * x[places[e]];
                products[first + i] = sum[0], products[second + i] = sum[1];
            });
        }
    };
    return {size, apply, 2, 4.0 * (entries + size)};
}

#define INSTANTIATE(T) template SymmetricOperator dense_operator(MatrixView<T>, Job&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
