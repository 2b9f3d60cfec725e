// A block of queries against a leaf that is kept as 16-bit codes, a run of axes at a time.
#include "base/pin.hpp"
#include "linalg/products.hpp"
#include "neighbors/codes.hpp"
#include "neighbors/query_block.hpp"

namespace starfold {
namespace {

using simd::Floats;

/// The queries' side of one run.
struct alignas(64) QueryRun {
    std::int32_t pairs[codes::run / 2][block_size];
    float steps[block_size];
    float lengths[block_size];  ///< Square, over all the runs so far.
};

/// The leaf's side.
struct LeafRun {
    const std::int32_t* pairs;
    int pair_count;
    const float* steps;
};

template <class T>
void encode_queries(const T* columns, const T* offsets, int axes, Mask lanes, QueryRun& run) {
    for (int first = 0; first < block_size; first += float_lanes) {
        if (!(lanes >> first & simd::first_bits(float_lanes))) continue;
        const auto shifted = [&](int axis) {
            const T* const column = columns + axis * block_size + first;
            if constexpr (std::is_same_v<T, float>) {
                return simd::load(column) - offsets[axis];
            } else {
                float values[float_lanes];
                for (int i = 0; i < float_lanes; ++i) values[i] = column[i] - offsets[axis];
                return simd::load(values);
            }
        };
        const auto [squares, steps] =
            codes::encode(shifted, axes, run.pairs[0] + first, block_size);
        simd::store(run.steps + first, steps);
        simd::store(run.lengths + first, simd::load(run.lengths + first) + squares);
    }
}

/// Takes the lowest `Queries` of `lanes`. Calls sink(lane, point, terms) with the run's part of
/// -2 q.x, in the query's steps, for the `tile_vectors` vectors that start at that point.
template <int Queries, class Step, class Sink>
void multiply_run(const QueryRun& queries, const LeafRun& leaf, Mask& lanes, const Step& step,
                  const Sink& sink) {
    const int real = simd::count(lanes);
    const auto lane = simd::take_bits<Queries>(lanes);
    const std::int32_t* starts[Queries];
    for (int q = 0; q < Queries; ++q) starts[q] = queries.pairs[0] + lane[q];
    for (int left = 0; left < leaf_size; left += tile_vectors * float_lanes) {
        simd::Ints sums[Queries][tile_vectors];
        STARFOLD_UNROLLED_FOR (int q = 0; q < Queries; ++q) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < tile_vectors; ++v) sums[q][v] = simd::Ints{};
        }
        sweep_tile<std::int32_t>(sums, starts, {leaf.pairs + left, leaf_size}, leaf.pair_count,
                                 step, block_size);
        Floats terms[Queries][tile_vectors];
        STARFOLD_UNROLLED_FOR (int q = 0; q < Queries; ++q) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < tile_vectors; ++v) {
                terms[q][v] = __builtin_convertvector(simd::pinned(sums[q][v]), Floats) *
                              simd::load(leaf.steps + left + v * float_lanes);
            }
        }
        STARFOLD_UNROLLED_FOR (int q = 0; q < Queries; ++q) {
            if (q < real) sink(lane[q], left, terms[q]);
        }
    }
}

}  // namespace

template <class T>
int QueryBlock::scan_codes(Id leaf, Mask lanes) {
    const Frame<T>& queries = frame<T>();
    const Tiles& tiles = tree_.tiles();
    const int runs = codes::run_count(dims_);
    const float error = tiles.error(), floor = tiles.length_floor();
    const float* const squares = tiles.tile(leaf) + runs * leaf_size;
    QueryRun run;
    std::fill_n(run.lengths, block_size, 0);
    std::fill_n(biases_, block_size, 0);
    Mask near[block_size];

    for (int number = 0; number < runs; ++number) {
        const int first = number * codes::run, axes = std::min<int>(codes::run, dims_ - first);
        const LeafRun points{tiles.pairs(leaf) + first / 2 * leaf_size, codes::pair_count(axes),
                             tiles.tile(leaf) + number * leaf_size};
        simd::prefetch(points.pairs, points.pair_count * leaf_size);
        T offsets[codes::run];
        for (int i = 0; i < axes; ++i) {
            offsets[i] =
                (tiles.center(leaf)[first + i] - queries.origin[first + i]) * tiles.scale();
        }
        encode_queries(&queries.columns[Index{first} * block_size], offsets, axes, lanes, run);
        for (int lane = 0; lane < block_size && number == runs - 1; ++lane) {
            margins_[lane] =
                error * (run.lengths[lane] + floor) + static_cast<float>(queries.blur[lane]);
            biases_[lane] = run.lengths[lane] - margins_[lane];
        }
        const auto add = [&](int lane, int left, const Floats* terms) {
            float* const bounds = lower_bounds_[lane] + left;
            const float* const before = number == 0 ? squares + left : bounds;
            const Floats steps = simd::broadcast(run.steps[lane]),
                         bias = simd::broadcast(biases_[lane]),
                         reach = simd::broadcast(fast_.reach[lane]);
            Mask within = 0;
            STARFOLD_UNROLLED_FOR (int v = 0; v < tile_vectors; ++v) {
                const Floats lower =
                    simd::fma(terms[v], steps, simd::load(before + v * float_lanes)) + bias;
                simd::store(bounds + v * float_lanes, lower);
                within |= simd::at_most(lower, reach) << v * float_lanes;
            }
            near[lane] = (left ? near[lane] : 0) | within << left;
        };
        simd::with_pair_products([&](const auto& step) {
            Mask rest = lanes;
            while (simd::count(rest) >= 5) multiply_run<6>(run, points, rest, step, add);
            while (rest) multiply_run<2>(run, points, rest, step, add);
        });
    }

    const float longest = tiles.is_too_wide(leaf) ? -1 : Tiles::too_long;
    const Mask present = simd::first_bits(tree_.points_in(leaf));
    Hit* end = hits_;
    simd::for_bits(lanes, [&](int lane) {
        *end = {lower_bounds_[lane], near[lane] & present, 6 * margins_[lane], lane};
        if (!(run.lengths[lane] <= longest)) {
            std::fill_n(lower_bounds_[lane], leaf_size, -0x1p110f);
            *end = {lower_bounds_[lane], present, static_cast<float>(infinity), lane};
        }
        end += end->points != 0;
    });
    return end - hits_;
}

template int QueryBlock::scan_codes<float>(Id, Mask);
template int QueryBlock::scan_codes<double>(Id, Mask);

}  // namespace starfold
