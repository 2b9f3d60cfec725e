#include "manifold/centered_squares.hpp"

#include <numeric>

#include "linalg/lower_products.hpp"

namespace starfold {
namespace {

/// Calls body(i, cells) with each row of the matrix, in parallel.
template <class Body>
void for_rows(const CenteredSquares& matrix, Job& job, const Body& body) {
    const Index size = matrix.size();
    const auto for_squares = [&, scale = 1 / matrix.unit](const auto& take) {
        job.for_blocks(size, grain_for(size), [&](Index begin, Index end) {
            Array<double> row(size);
            for (Index i = begin; i < end; ++i) {
                copy_row(matrix.distances, i, row.data());
                for (double& cell : row) cell = -0.5 * (cell * scale) * (cell * scale);
                take(i, row);
            }
        });
    };
    Array<double> means(size);
    for_squares([&](Index i, Array<double>& row) {
        means[i] = std::reduce(row.begin(), row.end()) / size;
    });
    const double mean = std::reduce(means.begin(), means.end()) / size;
    for_squares([&](Index i, Array<double>& row) {
        for (Index j = 0; j < size; ++j) row[j] += mean - means[i] - means[j];
        body(i, row);
    });
}

}  // namespace

double subtract_mean(double* values, Index size) {
    const double mean = std::reduce(values, values + size) / size;
    for (Index i = 0; i < size; ++i) values[i] -= mean;
    return mean;
}

void CenteredSquares::apply(const double* vectors, Index count, double* products, Job& job) const {
    const Index n = size();
    const auto center = [&] {
        for (Index c = 0; c < count; ++c) subtract_mean(products + c * n, n);
    };
    const auto square = [scale = 1 / unit](auto value) {
        return (value * scale) * (value * scale);
    };
    for (Index i = 0; i < count * n; ++i) products[i] = -0.5 * vectors[i];
    center();
    std::visit([&](auto view) { multiply_by_lower(view, square, products, count, products, job); },
               distances);
    center();
}

Dense<double> CenteredSquares::written_out(Job& job) const {
    require_memory(24.0 * size() * size(), "the dense eigensolver", "use the iterative one");
    Dense<double> cells(size(), size());
    for_rows(*this, job, [&](Index i, const Array<double>& row) {
        std::copy(row.begin(), row.end(), cells.row(i));
    });
    return cells;
}

double CenteredSquares::squared_norm(Job& job) const {
    Array<double> sums(size());
    for_rows(*this, job, [&](Index i, const Array<double>& row) {
        sums[i] = std::transform_reduce(row.begin(), row.end(), row.begin(), 0.0);
    });
    return std::reduce(sums.begin(), sums.end());
}

}  // namespace starfold
