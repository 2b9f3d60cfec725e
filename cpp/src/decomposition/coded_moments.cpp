#include <cmath>

#include "decomposition/scatter.hpp"
#include "linalg/panel.hpp"

namespace starfold {
namespace {

using simd::Floats, simd::Ints;

constexpr Index coded_rows = 256, pairs = coded_rows / 2, strip = tile_vectors * float_lanes;
constexpr int height = 4;
/// The length of a column's code. Its numbers then fit 16 bits, and the product of two fits 32.
constexpr float resolution = 32700;

/// Blocks of rows, each in strips of columns. A cell of a strip holds the codes of two rows.
class Codes {
public:
    Codes(Index blocks, Index dims)
        : width((dims + strip - 1) / strip * strip),
          codes_(blocks * pairs * width),
          steps_(blocks, width) {}

    /// Codes `count` rows as that block, and adds them to `sums`.
    void encode(Index block, const Rows& rows, Index first, Index count, const Frame& frame,
                Dense<float>& room, double* sums) {
        const Index dims = frame.dims();
        load_rows(rows, first, count, frame, room.row(0), room.cols);
        std::fill(room.row(count), room.row(coded_rows), 0.0f);
        for (Index j = 0; j < width; j += float_lanes) {
            Floats square[2] = {}, sum[2] = {};
            for (Index i = 0; i < coded_rows; i += 2) {
                STARFOLD_UNROLLED_FOR (int half = 0; half < 2; ++half) {
                    const Floats x = simd::load(room.row(i + half) + j);
                    square[half] = simd::fma(x, x, square[half]), sum[half] += x;
                }
            }
            const Floats step = (simd::sqrt(square[0] + square[1]) + 1e-18f) / resolution;
            simd::store(steps_.row(block) + j, step);
            for (Index lane = 0; lane < std::min<Index>(float_lanes, dims - j); ++lane)
                sums[j + lane] += sum[0][lane] + sum[1][lane];
            const auto code = [&, factor = 1 / step](Index i) {
                // Adding 1.5 x 2^23 leaves the nearest integer in the low bits.
                return (simd::Vector<std::uint32_t>)simd::fma(simd::load(room.row(i) + j), factor,
                                                              simd::broadcast(0x1.8p23f));
            };
            std::int32_t* const target = column(block, j);
            for (Index t = 0; t < pairs; ++t)
                simd::store(target + t * strip,
                            (Ints)((code(2 * t) & 0xffff) | code(2 * t + 1) << 16));
        }
    }

    /// Adds the products of a strip's columns with those from `first` to `end`, over `blocks`.
    void add_products(Index left, Index first, Index end, Index blocks, Index dims, double* sums) {
        simd::with_pair_products(
            [&](auto step) { add_products(left, first, end, blocks, dims, sums, step); });
    }

    const Index width;

private:
    template <class Step>
    void add_products(Index left, Index first, Index end, Index blocks, Index dims, double* sums,
                      const Step& step) {
        Dense<float> products(end - first + height, strip);
        std::fill(products.values.begin(), products.values.end(), 0.0f);
        for (Index block = 0; block < blocks; ++block) {
            const float* const steps = steps_.row(block);
            const auto add_tile = [&](auto vectors, Index top) {
                constexpr int across = vectors;
                const std::int32_t* starts[height];
                Ints found[height][across] = {};
                STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i)
                    starts[i] = column(block, top) + i;
                sweep_tile(found, starts, Strided<std::int32_t>{column(block, left), strip}, pairs,
                           step, strip);
                STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                    STARFOLD_UNROLLED_FOR (int v = 0; v < across; ++v) {
                        float* const cells = products.row(top + i - first) + v * float_lanes;
                        const Floats unit =
                            simd::load(steps + left + v * float_lanes) * steps[top + i];
                        simd::store(cells, simd::fma(__builtin_convertvector(found[i][v], Floats),
                                                     unit, simd::load(cells)));
                    }
                }
            };
            Index top = first;  // At first, half of the strip is above the diagonal.
            for (; top < std::min(left + strip / 2, end); top += height)
                add_tile(std::integral_constant<int, tile_vectors / 2>{}, top);
            for (; top < end; top += height)
                add_tile(std::integral_constant<int, tile_vectors>{}, top);
        }
        for (Index i = first; i < end; ++i) {
            const float* const row = products.row(i - first);
            for (Index j = 0; j < std::min(strip, dims - left); ++j)
                sums[i * dims + left + j] += row[j];
        }
    }

    std::int32_t* column(Index block, Index j) {
        return &codes_[(block * width + j - j % strip) * pairs + j % strip];
    }

    Array<std::int32_t> codes_;
    Dense<float> steps_;  // By block and column: what one unit of a code stands for.
};

}  // namespace

Array<double> coded_moments(const Rows& rows, const Frame& frame, Job& job) {
    const Index size = row_count(rows), dims = frame.dims();
    const auto encode = [&](Codes& codes, Index first, Index begin, Index end, double* sums) {
        Dense<float> room(coded_rows, codes.width + float_lanes);
        for (Index i = 0; i < coded_rows; ++i) std::fill(room.row(i) + dims, room.row(i + 1), 0.0f);
        for (Index top = begin; top < end; top += coded_rows) {
            codes.encode(top / coded_rows, rows, first + top, std::min(coded_rows, end - top),
                         frame, room, sums);
        }
    };
    const auto blocks_in = [](Index count) { return (count + coded_rows - 1) / coded_rows; };
    if (dims <= 384) {  // Threads share out the rows, or if the result is large, the result.
        constexpr Index run = 4 * coded_rows;
        const auto add_rows = [&](Index begin, Index end, double* sums) {
            Codes codes(blocks_in(run), dims);
            for (Index first = begin; first < end; first += run, job.checkpoint()) {
                const Index count = std::min(run, end - first);
                encode(codes, first, 0, count, sums + dims * dims);
                for (Index left = 0; left < dims; left += strip)
                    codes.add_products(left, left, dims, blocks_in(count), dims, sums);
            }
        };
        return job.sum(size, dims > 128 ? 2 * run : run, (dims + 1) * dims, add_rows);
    }
    constexpr Index run = 16 * coded_rows;
    Array<double> sums = job.filled<double>((dims + 1) * dims);
    Codes codes(blocks_in(run), dims);
    for (Index first = 0; first < size; first += run) {
        job.stage("Scatter", first / run, size / run + 1);
        const Index count = std::min(run, size - first);
        const Array<double> more = job.sum(
            count, coded_rows, dims,
            [&](Index begin, Index end, double* part) { encode(codes, first, begin, end, part); });
        for (Index j = 0; j < dims; ++j) sums[dims * dims + j] += more[j];
        // About a hundred tasks, but as tall as can be, to share the fetching of a strip.
        const Index tall = std::max<Index>(dims * dims / (256 * strip) / 64, 1) * 64,
                    down = (dims + tall - 1) / tall;
        job.run(codes.width / strip * down, [&](Index task) {
            const Index left = task / down * strip, top = left + task % down * tall;
            if (top < dims)
                codes.add_products(left, top, std::min(top + tall, dims), blocks_in(count), dims,
                                   sums.data());
        });
    }
    return sums;
}

}  // namespace starfold
