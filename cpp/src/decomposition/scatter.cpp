#include "decomposition/scatter.hpp"

#include <cmath>

#include "base/instantiate.hpp"
#include "linalg/crossed.hpp"
#include "linalg/panel.hpp"

namespace starfold {
namespace {

/// Each row is followed by enough values to fill its last vector.
void add_columns(Slab<const double> block, double* sums) {
    constexpr int lanes = simd::lanes<double>, ways = 4;
    for (Index j = 0; j < block.cols; j += lanes) {
        simd::Doubles parts[ways] = {};
        Index i = 0;
        for (; i + ways <= block.rows; i += ways) {
            STARFOLD_UNROLLED_FOR (int k = 0; k < ways; ++k)
                parts[k] += simd::load(&block(i + k, j));
        }
        for (; i < block.rows; ++i) parts[0] += simd::load(&block(i, j));
        const simd::Doubles sum = (parts[0] + parts[1]) + (parts[2] + parts[3]);
        for (Index lane = 0; lane < std::min<Index>(lanes, block.cols - j); ++lane)
            sums[j + lane] += sum[lane];
    }
}

/// Adds the moments of the rows from `begin` to `end`. Short rows are read several to a line, so
/// that they fill a register tile; the squares on the diagonal of the lines' products are theirs.
template <class T>
void add_moments(MatrixView<T> rows, Index begin, Index end, const Frame& frame, double* sums,
                 Job& job) {
    const Index dims = frame.dims(), group = std::max<Index>(8 / dims, 1), width = group * dims;
    const Index stride = dims <= 32 ? dims : crossed_stride(dims), line = group * stride;
    const Index height =
        std::min(group * (dims > 64 ? 128 : std::max<Index>(2048 / line, 64)), end - begin);
    const Index padded = simd::padded<double>(width);
    Array<double> room((height + group) * stride + 16, 0.0), found((width + 1) * padded, 0.0);
    for (Index first = begin; first < end; first += height) {
        const Index count = std::min(height, end - first), lines = (count + group - 1) / group;
        load_rows(rows, first, count, frame, room.data(), stride);
        std::fill(&room[count * stride], &room[lines * line], 0.0);
        const Strided<T> upcoming{rows.row(first + count), width};
        for_crossed({room.data(), line}, width, {room.data(), line}, width, lines, Part::lower,
                    upcoming, [cells = found.data(), padded](Index i, Index j, simd::Doubles more) {
                        double* const cell = cells + i * padded + j;
                        simd::store(cell, simd::load(cell) + more);
                    });
        add_columns({room.data(), lines, width, line}, &found[width * padded]);
        if (dims > 64) job.checkpoint();
    }
    for (Index corner = 0; corner < width; corner += dims) {
        for (Index i = 0; i < dims; ++i) {
            for (Index j = 0; j <= i; ++j)
                sums[i * dims + j] += found[(corner + i) * padded + corner + j];
            sums[dims * dims + i] += found[width * padded + corner + i];
        }
    }
}

/// As coded_moments, in double. Threads share out the rows, or if the result is large, the result.
Array<double> moments(const Rows& rows, const Frame& frame, Job& job) {
    const Index size = row_count(rows), dims = frame.dims();
    if (dims <= 384) {
        return job.sum(size, std::max<Index>((1 << 16) / dims / 128 * 128, 1024), (dims + 1) * dims,
                       [&](Index begin, Index end, double* sums) {
                           std::visit(
                               [&](auto view) { add_moments(view, begin, end, frame, sums, job); },
                               rows);
                       });
    }
    Array<double> sums = job.filled<double>((dims + 1) * dims);
    Dense<double> room(std::min<Index>(1024, size), simd::padded<double>(dims));
    room.values = job.filled<double>(room.values.size());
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
    require(second.rows <= std::numeric_limits<Index>::max() - first.rows, "the rows are too many");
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
