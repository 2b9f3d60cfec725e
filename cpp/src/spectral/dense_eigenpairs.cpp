#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "spectral/eigenpairs.hpp"
#include "spectral/tridiagonal.hpp"

namespace starfold {

Eigenpairs dense_eigenpairs(Dense<double> matrix, Index first, Index count, Job& job) {
    const Index size = matrix.rows;
    if (count == 0) return {};
    require_memory(32.0 * size * size, "a whole eigendecomposition", "ask for fewer components");
    double largest = 1e-300;
    bool finite = true;
    for (Index i = 0; i < size; ++i) {
        for (Index j = 0; j <= i; ++j) {
            largest = std::max(largest, std::abs(matrix.row(i)[j]));
            finite &= std::abs(matrix.row(i)[j]) < infinity;
        }
    }
    require(finite, "the matrix has values that are not finite");
    const double scale = std::ldexp(1.0, -std::ilogb(largest));
    Tridiagonal form(matrix, scale, job);
    matrix = {};
    const Dense<double> all = divide_and_conquer(form.diagonal, form.beside, job);

    std::vector<Index> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return form.diagonal[a] > form.diagonal[b]; });
    Array<double> values(count);
    Dense<double> vectors(count, size);
    job.for_each(count, grain_for(size), [&](Index i) {
        values[i] = form.diagonal[order[first + i]] / scale;
        std::copy_n(all.row(order[first + i]), size, vectors.row(i));
    });
    form.restore(vectors, job);
    job.for_each(count, grain_for(size), [&](Index i) { fix_sign(vectors.row(i), size); });
    return {std::move(values), std::move(vectors.values), Array<double>(count, 0.0)};
}

}  // namespace starfold
