#include "manifold/centered_squares.hpp"

#include <numeric>

namespace starfold {
namespace {

constexpr int block = CenteredSquares::block, lanes = simd::lanes<double>;
constexpr int strip_rows = simd::registers / 8;

/// Adds what the squares in a strip of rows, left of the column `end`, and their mirror images
/// give to the products y of the vectors x. Both hold `block` vectors, `stride` values apart.
template <class T>
void add_strip(MatrixView<T> distances, double scale, Index top, Index end, const double* x,
               double* y, Index stride) {
    simd::Doubles sums[strip_rows][block] = {};
    double weights[strip_rows][block];
    for (int r = 0; r < strip_rows; ++r) {
        for (int b = 0; b < block; ++b) weights[r][b] = x[b * stride + top + r];
    }
    for (Index j = 0; j < end; j += lanes) {
        simd::Doubles squares[strip_rows];
        STARFOLD_UNROLLED_FOR (int r = 0; r < strip_rows; ++r) {
            const simd::Doubles scaled = simd::load_widened(distances.row(top + r) + j) * scale;
            squares[r] = scaled * scaled;
        }
        STARFOLD_UNROLLED_FOR (int b = 0; b < block; ++b) {
            const simd::Doubles across = simd::load(x + b * stride + j);
            simd::Doubles mirrored = simd::load(y + b * stride + j);
            STARFOLD_UNROLLED_FOR (int r = 0; r < strip_rows; ++r) {
                sums[r][b] = simd::fma(squares[r], across, sums[r][b]);
                mirrored = simd::fma(squares[r], simd::broadcast(weights[r][b]), mirrored);
            }
            simd::store(y + b * stride + j, mirrored);
        }
    }
    STARFOLD_UNROLLED_FOR (int r = 0; r < strip_rows; ++r) {
        STARFOLD_UNROLLED_FOR (int b = 0; b < block; ++b) {
            y[b * stride + top + r] += simd::sum(sums[r][b]);
        }
    }
}

/// The same for a strip's whole share of the lower triangle.
template <class T>
void add_rows(MatrixView<T> distances, double scale, Index top, const double* x, double* y,
              Index stride) {
    const Index bottom = std::min(top + strip_rows, distances.rows);
    const Index done = bottom - top == strip_rows ? top / lanes * lanes : 0;
    if (done) add_strip(distances, scale, top, done, x, y, stride);
    for (Index i = top; i < bottom; ++i) {
        for (Index j = done; j <= i; ++j) {
            const double scaled = distances.row(i)[j] * scale, square = scaled * scaled;
            for (Index first = 0; first < block * stride; first += stride) {
                y[first + i] += square * x[first + j];
                if (j < i) y[first + j] += square * x[first + i];
            }
        }
    }
}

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
    const Index n = size(), stride = simd::padded<double>(n), length = block * stride;
    Array<double> x((count + block - 1) / block * length, 0.0);
    for (Index c = 0; c < count; ++c) {
        subtract_mean(std::copy_n(vectors + c * n, n, &x[c * stride]) - n, n);
    }
    // Each part has sums of its own, so they are few. Taking strips in turn, they are equally long.
    const Index parts = std::clamp<Index>(n / 256, 1, 64);
    Array<double> y = job.sum(parts, 1, x.size(), [&](Index begin, Index end, double* sums) {
        for (Index part = begin; part < end; ++part) {
            for (Index top = part * strip_rows; top < n; top += parts * strip_rows) {
                for (Index first = 0; first < Index(x.size()); first += length) {
                    const auto add = [&](auto view) {
                        add_rows(view, 1 / unit, top, &x[first], sums + first, stride);
                    };
                    std::visit(add, distances);
                }
            }
        }
    });
    for (Index c = 0; c < count; ++c) {
        for (Index i = 0; i < n; ++i) products[c * n + i] = -0.5 * y[c * stride + i];
        subtract_mean(products + c * n, n);
    }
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
