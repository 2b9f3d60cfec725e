#include <cmath>
#include <numeric>

#include "base/check.hpp"
#include "spectral/eigenpairs.hpp"
#include "spectral/tridiagonal.hpp"

namespace starfold {

Eigenpairs dense_eigenpairs(Dense<double> matrix, Index first, Index count, Job& job,
                            double least_share) {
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
    Tridiagonal form(matrix, scale, least_share / 100, job);
    matrix = {};
    const Dense<double> all = divide_and_conquer(form.diagonal, form.beside, job);

    std::vector<Index> order(all.rows);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return form.diagonal[a] > form.diagonal[b]; });
    if (least_share > 0) {
        const double bar = least_share * form.diagonal[order[0]];
        const auto counts = [&](Index i) { return form.diagonal[i] > bar; };
        count =
            std::clamp<Index>(std::count_if(order.begin(), order.end(), counts) - first, 0, count);
    }
    Array<double> values(count);
    Dense<double> vectors(count, size);
    job.for_each(count, grain_for(size), [&](Index i) {
        values[i] = form.diagonal[order[first + i]] / scale;
        std::copy_n(all.row(order[first + i]), all.cols,
                    std::fill_n(vectors.row(i), size - all.cols, 0.0));
    });
    if (count) form.restore(vectors, job);
    job.for_each(count, grain_for(size), [&](Index i) { fix_sign(vectors.row(i), size); });
    return {std::move(values), std::move(vectors.values), Array<double>(count, 0.0)};
}

}  // namespace starfold
