#include "decomposition/scatter.hpp"

#include <cmath>

#include "base/instantiate.hpp"
#include "linalg/panel.hpp"

namespace starfold {
namespace {

constexpr Index block_rows = 256;

void add_columns(Slab<const double> block, double* sums) {
    for (Index j = 0; j < block.cols; j += simd::lanes<double>) {
        simd::Doubles sum{};
        for (Index i = 0; i < block.rows; ++i) sum += simd::load(&block(i, j));
        for (Index lane = 0; lane < std::min<Index>(simd::lanes<double>, block.cols - j); ++lane)
            sums[j + lane] += sum[lane];
    }
}

Dense<double> blank_block(Index rows, Index dims) {
    Dense<double> block(rows, simd::padded<double>(dims));
    std::fill(block.values.begin(), block.values.end(), 0.0);
    return block;
}

/// As coded_moments, in double. Threads share out the rows, or if the result is large, the result.
Array<double> moments(const Rows& rows, const Frame& frame, Job& job) {
    const Index size = row_count(rows), dims = frame.dims();
    if (dims <= 384) {
        const auto add_rows = [&](Index begin, Index end, double* sums) {
            Dense<double> room = blank_block(std::min(block_rows, end - begin), dims);
            for (Index first = begin; first < end; first += block_rows) {
                const Slab<double> block =
                    room.all().part(0, 0, std::min(block_rows, end - first), dims);
                load_rows(rows, first, block.rows, frame, block.data, room.cols);
                multiply({sums, dims, dims, dims}, Update::add, block.transposed(), block,
                         Part::lower);
                add_columns(block, sums + dims * dims);
                if (dims > 32) job.checkpoint();
            }
        };
        return job.sum(size, block_rows * (dims > 32 ? 4 : 16), (dims + 1) * dims, add_rows);
    }
    Array<double> sums = job.filled<double>((dims + 1) * dims);
    Dense<double> room = blank_block(std::min(4 * block_rows, size), dims);
    for (Index first = 0; first < size; first += room.rows) {
        job.stage("Scatter", first / room.rows, size / room.rows + 1);
        const Slab<double> block = room.all().part(0, 0, std::min(room.rows, size - first), dims);
        job.for_blocks(block.rows, 32, [&](Index begin, Index end) {
            load_rows(rows, first + begin, end - begin, frame, room.row(begin), room.cols);
        });
        multiply({sums.data(), dims, dims, dims}, Update::add, block.transposed(), block, job,
                 Part::lower);
        job.for_blocks(dims, 128, [&](Index begin, Index end) {
            add_columns(block.some_cols(begin, end - begin), &sums[dims * dims + begin]);
        });
    }
    return sums;
}

void require_sound(ScatterView scatter) {
    require_at_least("the number of rows", scatter.rows, 0);
    require_size("the scatter matrix", scatter.sums.size, scatter.mean.size * scatter.mean.size);
}

}  // namespace

Frame guess_frame(const Source& rows, Job& job) {
    if (rows.remote) return frame_of(rows, job);
    const Index size = rows.size();
    Dense<double> few(std::min<Index>(size, 15), rows.dims());
    for (Index i = 0; i < few.rows; ++i) copy_row(rows.points, i * size / few.rows, few.row(i));
    for (double& value : few.values) value = std::abs(value) <= max_magnitude ? value : 0;
    return Frame::of(MatrixView<double>{few.row(0), few.rows, few.cols}, job);
}

bool suits_codes(const Rows& rows) {
    return std::holds_alternative<MatrixView<float>>(rows) && column_count(rows) > 48 &&
           row_count(rows) >= 4096;
}

Array<double> plain_moments(const Source& rows, const Frame& frame, bool coded, Job& job) {
    if (rows.remote) return rows.remote->add(plain_moments, rows, frame, coded, job);
    return (coded ? coded_moments : moments)(rows.points, frame, job);
}

Scatter scatter_of(const Source& rows, bool coded, Job& job) {
    const Index size = rows.size(), dims = rows.dims();
    require_memory(24.0 * dims * dims, "the scatter matrix", "use PCA with a few components");
    job.stage("Scatter");
    Frame frame = guess_frame(rows, job);
    Array<double> sums = plain_moments(rows, frame, coded, job);
    double trace = 0;
    for (Index j = 0; j < dims; ++j) trace += sums[j * dims + j];
    if (!is_good_guess(trace)) {
        frame = frame_of(rows, job);
        sums = plain_moments(rows, frame, false, job);
    }

    Array<double> mean(sums.end() - dims, sums.end());
    for (double& value : mean) value /= size;
    sums.resize(dims * dims);
    const double unit = 1 / frame.scale;
    job.for_blocks(dims, grain_for(dims) + 16, [&](Index begin, Index end) {
        for (Index left = 0; left < end; left += 8) {
            for (Index i = begin; i < end; ++i) {
                for (Index j = left; j <= std::min(i, left + 7); ++j) {
                    const double sum = sums[i * dims + j] - size * mean[i] * mean[j];
                    sums[i * dims + j] = sums[j * dims + i] = sum * unit * unit;
                }
            }
        }
    });
    return {size, frame.from_frame(mean), std::move(sums)};
}

template <class T>
Scatter scatter(MatrixView<T> points, const Execution& execution) {
    Job job(execution);
    require_shape(points);
    return scatter_of(Observations{points}, suits_codes(points), job);
}

// Chan, Golub and LeVeque's update.
Scatter merge(Scatter first, ScatterView second, const Execution& execution) {
    Job job(execution);
    require_sound(first), require_sound(second);
    if (second.rows == 0) return first;
    const Index dims = second.mean.size;
    if (first.rows == 0) first = {0, Array<double>(dims, 0.0), job.filled<double>(dims * dims)};
    require_size("the mean", first.mean.size(), dims);
    const double share = 1.0 * second.rows / (first.rows + second.rows),
                 weight = first.rows * share;
    std::vector<double> gap(dims);
    for (Index j = 0; j < dims; ++j) {
        gap[j] = second.mean[j] - first.mean[j];
        first.mean[j] += share * gap[j];
    }
    job.for_each(dims, grain_for(dims), [&](Index i) {
        for (Index j = 0; j < dims; ++j)
            first.sums[i * dims + j] += second.sums[i * dims + j] + weight * (gap[i] * gap[j]);
    });
    first.rows += second.rows;
    return first;
}

#define INSTANTIATE(T) template Scatter scatter(MatrixView<T>, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
