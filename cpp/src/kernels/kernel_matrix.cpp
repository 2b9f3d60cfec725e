#include "kernels/kernel_matrix.hpp"

#include <numeric>

#include "base/quantile.hpp"
#include "kernels/kernel_table.hpp"

namespace starfold {
namespace {

using simd::Doubles;

double mean_of(const double* values, Index size) {
    return std::reduce(values, values + size, 0.0) / size;
}

/// Adds a tile's products to the sums of its rows and of its columns. Each row of the inputs and
/// the sums is one vector, so a cell is fetched once for both.
template <class T>
void multiply_tile(const T* tile, const T* row_inputs, const T* column_inputs, double* row_sums,
                   double* column_sums) {
    using Vector = simd::Vector<T>;
    constexpr int block = simd::lanes<T>, height = simd::registers / 4;
    // Short sums in T, added up in double, keep the error from growing with the size.
    alignas(64) T down[panel_rows * block], across[panel_rows * block] = {};
    for (int top = 0; top < panel_rows; top += height, tile += height * panel_rows) {
        Vector own[height], sums[height] = {};
        STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
            own[i] = simd::load(row_inputs + (top + i) * block);
        }
        for (int j = 0; j < panel_rows; ++j) {
            __builtin_prefetch(tile + 2 * height * panel_rows + j * height);
            const Vector other = simd::load(column_inputs + j * block);
            Vector theirs = simd::load(across + j * block);
            STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                const Vector cell = simd::broadcast(tile[i * panel_rows + j]);
                sums[i] = simd::fma(cell, other, sums[i]);
                theirs = simd::fma(cell, own[i], theirs);
            }
            simd::store(across + j * block, theirs);
        }
        STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
            simd::store(down + (top + i) * block, sums[i]);
        }
    }
    for (int i = 0; i < panel_rows * block; i += double_lanes) {
        simd::store(row_sums + i, simd::load(row_sums + i) + simd::load_widened(down + i));
        simd::store(column_sums + i, simd::load(column_sums + i) + simd::load_widened(across + i));
    }
}

}  // namespace

template <class T>
KernelMatrix<T>::KernelMatrix(const PairTable& table, Job& job)
    : size_(table.rows()), tiles_(size_), job_(job), means_(table.stride()) {
    Array<double> sample(means_.size());
    const PairTable::Strip middle(table, tiles_.panels() / 2 * panel_rows, 1);
    job.for_blocks(table.stride(), 8 * panel_rows, [&](Index begin, Index end) {
        middle.fill(begin, end - begin, &sample[begin], 0);
    });
    require_finite_kernel(mean_of(sample.data(), size_));
    sample.resize(size_);
    shift_ = quantile(sample, 0.5);
    const auto [least, most] = std::minmax_element(sample.begin(), sample.end());
    if (const double range = *most - *least; range > 1e-300)
        scale_ = std::ldexp(1.0, -std::ilogb(range));

    job.stage("Kernel");
    Array<Doubles> squares(tiles_.panels(), Doubles{});
    Array<double> column_sums(tiles_.panels() * (tiles_.panels() + 1) / 2 * panel_rows);
    const auto sums_of = [&](Index down) {
        return &column_sums[down * (down + 1) / 2 * panel_rows];
    };
    job.run(tiles_.panels(), [&](Index task) {
        const Index down = tiles_.panels() - 1 - task;  // The longest first.
        const Index top = down * panel_rows, count = std::min<Index>(panel_rows, size_ - top);
        const PairTable::Strip strip(table, top, count);
        const double shift = shift_, scale = scale_;
        alignas(64) double values[tile_cells];
        for (Index across = 0; across <= down; ++across) {
            if (across % 16 == 15) job.checkpoint();
            strip.fill(across * panel_rows, panel_rows, values, panel_rows);
            std::fill(values + count * panel_rows, values + tile_cells, shift);
            // A cell counts for its row and its column, so those on the diagonal are halved.
            for (Index i = 0; i < count && across == down; ++i) {
                double* const diagonal = values + i * (panel_rows + 1);
                *diagonal = (*diagonal + shift) / 2;
                std::fill_n(diagonal + 1, panel_rows - i - 1, shift);
            }
            T* const tile = tiles_.tile(down, across);
            Doubles columns[panel_rows / double_lanes] = {}, square{};
            for (int i = 0; i < panel_rows; ++i) {
                Doubles row{}, row_square{};
                STARFOLD_UNROLLED_FOR (int j = 0; j < panel_rows; j += double_lanes) {
                    const Doubles cell = (simd::load(values + i * panel_rows + j) - shift) * scale;
                    row += cell, columns[j / double_lanes] += cell;
                    row_square = simd::fma(cell, cell, row_square);
                    // Subnormal products would be slow.
                    simd::store_narrowed(tile + i * panel_rows + j,
                                         cell * cell < 1e-50 ? Doubles{} : cell);
                }
                means_[top + i] += simd::sum(row), square += row_square;
            }
            std::memcpy(sums_of(down) + across * panel_rows, columns, sizeof columns);
            squares[down] += square;
        }
    });
    job.for_blocks(means_.size(), 16 * panel_rows, [&](Index begin, Index end) {
        for (Index down = begin / panel_rows; down < tiles_.panels(); ++down) {
            for (Index j = begin; j < std::min(end, (down + 1) * panel_rows); ++j)
                means_[j] += sums_of(down)[j];
        }
    });
    means_.resize(size_);
    double square = 0;
    for (const Doubles& part : squares) square += 2 * simd::sum(part);
    require_finite_kernel(square);
    // Centring may leave little of the matrix, but it takes away none of the rounding.
    double centered_square = square + std::pow(mean_of(means_.data(), size_), 2);
    for (double& mean : means_) {
        centered_square -= 2 * mean * (mean / size_);
        mean = mean / size_ / scale_ + shift_;
    }
    const double noise = std::numeric_limits<T>::epsilon() * std::sqrt(square / size_);
    rounding_ = 1e-14 + 4 * noise / std::sqrt(std::max(centered_square, 1e-14 * square) + 1e-300);
    noise_ = std::sqrt(square) < std::numeric_limits<T>::max() / 1e3 ? noise / scale_ : infinity;
}

template <class T>
double KernelMatrix<T>::trace() {
    double sum = 0;
    for (Index i = 0; i < size_; ++i) {
        const T half =
            tiles_.tile(i / panel_rows, i / panel_rows)[i % panel_rows * (panel_rows + 1)];
        sum += 2 * half / scale_ - (means_[i] - shift_);
    }
    return sum;
}

template <class T>
void KernelMatrix<T>::apply(const double* vectors, Index count, double* products) {
    constexpr Index panel = panel_rows * block;
    inputs_.resize(tiles_.panels() * panel, 0), outputs_.resize(inputs_.size(), 0);
    for (; count > 0; count -= block, vectors += block * size_, products += block * size_) {
        const Index width = std::min<Index>(block, count);
        double means[block];
        for (Index v = 0; v < width; ++v) means[v] = mean_of(vectors + v * size_, size_);
        job_.for_each(size_, grain_for(2 * block), [&](Index i) {
            for (Index v = 0; v < width; ++v)
                inputs_[i * block + v] = vectors[v * size_ + i] - means[v];
            std::fill_n(&outputs_[i * block], block, 0.0);
        });
        for_tile_runs(tiles_.panels(), job_, [&](Index down, Index begin, Index end) {
            for (Index across = begin; across < end; ++across) {
                multiply_tile(tiles_.tile(down, across), &inputs_[down * panel],
                              &inputs_[across * panel], &outputs_[down * panel],
                              &outputs_[across * panel]);
            }
        });
        job_.for_each(width, grain_for(2 * size_), [&](Index v) {
            double* const product = products + v * size_;
            for (Index i = 0; i < size_; ++i) product[i] = outputs_[i * block + v];
            const double mean = mean_of(product, size_), unit = 1 / scale_;
            for (Index i = 0; i < size_; ++i) product[i] = (product[i] - mean) * unit;
        });
    }
}

template <class T>
Dense<double> KernelMatrix<T>::written_out() {
    Dense<double> matrix(size_, size_);
    double overall = 0;
    for (const double mean : means_) overall += (mean - shift_) / size_;
    job_.for_each(size_, grain_for(size_), [&](Index i) {
        const T* const cells = tiles_.tile(i / panel_rows, 0) + i % panel_rows * panel_rows;
        for (Index j = 0; j <= i; ++j) {
            const double cell = cells[j / panel_rows * tile_cells + j % panel_rows] / scale_;
            matrix.row(i)[j] =
                (i == j ? 2 * cell : cell) - (means_[i] - shift_) - (means_[j] - shift_) + overall;
        }
    });
    return matrix;
}

template class KernelMatrix<float>;
template class KernelMatrix<double>;

}  // namespace starfold
