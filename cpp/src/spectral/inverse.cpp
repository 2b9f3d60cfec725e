#include "spectral/inverse.hpp"

#include <cmath>
#include <memory>

#include "base/check.hpp"
#include "base/random.hpp"
#include "linalg/vectors.hpp"
#include "sparse/factorization.hpp"
#include "spectral/operators.hpp"

namespace starfold {
namespace {

SymmetricOperator as_operator(const SymmetricMatrix& matrix, Job& job) {
    if (const auto* given = std::get_if<SymmetricOperator>(&matrix)) return *given;
    if (const auto* sparse = std::get_if<SparseView>(&matrix)) return sparse_operator(*sparse, job);
    if (const auto* single = std::get_if<MatrixView<float>>(&matrix))
        return dense_operator(*single, job);
    return dense_operator(std::get<MatrixView<double>>(matrix), job);
}

/// Calls visit(column, value) on the stored cells of a row.
template <class Visit>
void for_cells(const SymmetricMatrix& matrix, Index row, const Visit& visit) {
    const auto dense = [&](const auto* view) {
        for (Index j = 0; view && j < view->cols; ++j) visit(j, view->row(row)[j]);
    };
    dense(std::get_if<MatrixView<double>>(&matrix)), dense(std::get_if<MatrixView<float>>(&matrix));
    if (const auto* sparse = std::get_if<SparseView>(&matrix)) {
        for (Index e = sparse->offsets[row]; e < sparse->offsets[row + 1]; ++e)
            visit(sparse->columns[e], sparse->values[e]);
    }
}

Factorization factorize(const SymmetricMatrix& matrix, double shift, const SymmetricMatrix* mass,
                        Index size, Job& job) {
    const auto* const sparse = std::get_if<SparseView>(&matrix);
    if (matrix.index() == 0 && !mass) return {std::get<0>(matrix), shift, job};
    const auto for_terms = [&](Index row, const auto& add) {
        for_cells(matrix, row, add);
        if (mass) for_cells(*mass, row, [&](Index j, double value) { add(j, -shift * value); });
    };
    if (!sparse || (mass && !std::holds_alternative<SparseView>(*mass))) {
        require_memory(16.0 * size * size, "the dense factorisation", "pass sparse matrices");
        Array<double> cells = job.filled<double>(size * size);
        job.for_each(size, grain_for(size), [&](Index i) {
            for_terms(i, [&](Index j, double value) { cells[i * size + j] += value; });
        });
        return {MatrixView<double>{cells.data(), size, size}, mass ? 0 : shift, job};
    }
    std::vector<Index> offsets{0}, columns, places(size, -1);
    std::vector<double> values;
    for (Index i = 0; i < size; ++i) {
        for_terms(i, [&](Index j, double value) {
            if (places[j] < offsets[i])
                places[j] = values.size(), columns.push_back(j), values.push_back(0);
            values[places[j]] += value;
        });
        offsets.push_back(values.size());
    }
    return {SparseView{values.data(), size, offsets.data(), columns.data()}, mass ? 0 : shift, job};
}

/// MINRES (Paige & Saunders 1975): Lanczos, with the least-squares problem solved by rotations.
void minres(const SymmetricOperator& matrix, const double* side, double* x, Job& job) {
    const Index size = matrix.size;
    std::vector<double> v(side, side + size), old_v(size), next(size), w(size), old_w(size);
    std::fill_n(x, size, 0.0);
    const double length = std::sqrt(dot(side, side, size));
    double residual = length, beta = length, c = 1, s = 0, old_c = 1, old_s = 0;
    for (Index step = 0; std::abs(residual) > 1e-14 * length; ++step, job.checkpoint()) {
        for (double& value : v) value /= beta;
        matrix.apply(v.data(), 1, next.data());
        const double alpha = dot(v.data(), next.data(), size), link = step ? beta : 0;
        for (Index i = 0; i < size; ++i) next[i] -= alpha * v[i] + link * old_v[i];
        beta = std::sqrt(dot(next.data(), next.data(), size));
        const double far = old_s * link, near = c * old_c * link + s * alpha;
        const double bare = c * alpha - s * old_c * link, pivot = std::hypot(bare, beta);
        require(step < 20 * size + 1000 && pivot > 0,
                "the operator could not be solved by iteration; move sigma, or pass its inverse");
        old_c = std::exchange(c, bare / pivot), old_s = std::exchange(s, beta / pivot);
        for (Index i = 0; i < size; ++i) {
            old_w[i] = (v[i] - near * w[i] - far * old_w[i]) / pivot;
            x[i] += c * residual * old_w[i];
        }
        residual *= -s;
        w.swap(old_w), old_v.swap(v), v.swap(next);
    }
}

}  // namespace

// If x'Ay equals y'Ax for two random vectors, then A is symmetric.
SymmetricOperator checked_operator(const SymmetricMatrix& matrix, const char* name, Job& job) {
    SymmetricOperator result = as_operator(matrix, job);
    const Index size = result.size;
    require_rows(size);
    require(bool(result.apply), name, " has no product");
    Dense<double> probes(2, size), products(2, size);
    const Random random(0);
    job.for_each(2 * size, light_grain,
                 [&](Index i) { probes.values[i] = random.uniform(i) - 0.5; });
    const auto multiply_whole = [&](const auto* dense) {  // The operator would read only half.
        if (!dense) return false;
        std::fill(products.values.begin(), products.values.end(), 0.0);
        job.for_blocks(size, grain_for(size / 2) + 15, [&](Index begin, Index end) {
            using Cells = Slab<std::remove_pointer_t<decltype(dense->data)>>;
            add_dots(products.all().some_cols(begin, end - begin), probes.all(),
                     Cells{dense->row(begin), end - begin, size, size});
        });
        return true;
    };
    if (!multiply_whole(std::get_if<MatrixView<double>>(&matrix)) &&
        !multiply_whole(std::get_if<MatrixView<float>>(&matrix)))
        result.apply(probes.row(0), 2, products.row(0));
    double reach = 0;
    for (const double value : products.values) reach += std::abs(value);
    require(reach < infinity, name, " has values that are not finite");
    require(reach == 0 || reach > 1e-290, name, " has values too small to multiply; rescale it");
    const double gap =
        dot(probes.row(0), products.row(1), size) - dot(probes.row(1), products.row(0), size);
    const double skew = std::abs(gap) / (reach / std::sqrt(size) + 1e-300);
    require(skew <= 1e-5, name, " is not symmetric");
    // An operator that works in float32, say, can converge no further than that.
    if (std::holds_alternative<SymmetricOperator>(matrix) && skew > 1e-13)
        result.rounding = std::max(result.rounding, 100 * skew);
    return result;
}

SymmetricOperator shifted_inverse(const SymmetricMatrix& matrix, double shift,
                                  const SymmetricMatrix* mass, Index size, Job& job) {
    if (!std::holds_alternative<SymmetricOperator>(matrix) &&
        !(mass && std::holds_alternative<SymmetricOperator>(*mass))) {
        job.stage("Factorising");
        const auto factor =
            std::make_shared<Factorization>(factorize(matrix, shift, mass, size, job));
        return {size,
                [factor, &job](const double* sides, Index count, double* solutions) {
                    factor->solve(sides, count, solutions, job);
                },
                4};
    }
    SymmetricOperator shifted = as_operator(matrix, job);
    shifted.apply = [=, plain = shifted.apply,
                     weigh = mass ? as_operator(*mass, job).apply : nullptr](const double* x, Index,
                                                                             double* product) {
        std::vector<double> weighed(x, x + size);
        if (weigh) weigh(x, 1, weighed.data());
        plain(x, 1, product);
        for (Index i = 0; i < size; ++i) product[i] -= shift * weighed[i];
    };
    return {size,
            [=, &job](const double* sides, Index count, double* solutions) {
                for (Index v = 0; v < count; ++v)
                    minres(shifted, sides + v * size, solutions + v * size, job);
            },
            2, 0, shifted.rounding};
}

}  // namespace starfold
