// A block of queries against a leaf that is kept as 16-bit codes, a run of axes at a time.
#include "base/pin.hpp"
#include "linalg/products.hpp"
#include "neighbors/query_block.hpp"

namespace starfold {
namespace {

using simd::Floats;

/// The leaf's side of one run.
struct LeafRun {
    const std::int32_t* pairs;
    int pair_count;
    const float* steps;
};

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

/// Encodes a vector of lanes, and works out the terms that bound their error.
template <class T>
void QueryBlock::encode(const double* center, int first_lane) {
    const Scaled<T>& queries = scaled<T>();
    const Tiles& tiles = tree_.tiles();
    Floats lengths{};
    for (Index first = 0; first < dims_; first += codes::run) {
        const int axes = std::min<Index>(codes::run, dims_ - first);
        T offsets[codes::run];
        for (int i = 0; i < axes; ++i) {
            offsets[i] = (center[first + i] - queries.frame.origin[first + i]) * tiles.scale();
        }
        const T* const columns = &queries.columns[first * block_size + first_lane];
        const auto shifted = [&](int axis) {
            const T* const column = columns + axis * block_size;
            if constexpr (std::is_same_v<T, float>) {
                return simd::load(column) - offsets[axis];
            } else {
                float values[float_lanes];
                for (int i = 0; i < float_lanes; ++i) values[i] = column[i] - offsets[axis];
                return simd::load(values);
            }
        };
        QueryRun& run = runs_[first / codes::run];
        const auto [squares, steps] =
            codes::encode(shifted, axes, run.pairs[0] + first_lane, block_size);
        simd::store(run.steps + first_lane, steps);
        lengths += squares;
    }
    simd::store(lengths_ + first_lane, lengths);
    const float error = tiles.error(), floor = tiles.length_floor();
    for (int lane = first_lane; lane < first_lane + float_lanes; ++lane) {
        margins_[lane] = error * (lengths_[lane] + floor) + static_cast<float>(queries.blur[lane]);
        biases_[lane] = lengths_[lane] - margins_[lane];
    }
    encoded_ |= simd::first_bits(float_lanes) << first_lane;
}

int QueryBlock::scan_codes(Id leaf, Mask lanes) {
    const Tiles& tiles = tree_.tiles();
    if (anchor_ != tiles.anchor(leaf)) anchor_ = tiles.anchor(leaf), encoded_ = 0;
    while (const Mask missing = lanes & ~encoded_) {
        const int first = simd::lowest(missing) / float_lanes * float_lanes;
        in_doubles_ ? encode<double>(tiles.center(leaf), first)
                    : encode<float>(tiles.center(leaf), first);
    }

    const int runs = runs_.size();
    const float* const squares = tiles.tile(leaf) + runs * leaf_size;
    Mask near[block_size];
    for (int number = 0; number < runs; ++number) {
        const int first = number * codes::run, axes = std::min<int>(codes::run, dims_ - first);
        const QueryRun& run = runs_[number];
        const LeafRun points{tiles.pairs(leaf) + first / 2 * leaf_size, codes::pair_count(axes),
                             tiles.tile(leaf) + number * leaf_size};
        simd::prefetch(points.pairs, points.pair_count * leaf_size);
        const auto add = [&](int lane, int left, const Floats* terms) {
            float* const bounds = lower_bounds_[lane] + left;
            const float* const before = number == 0 ? squares + left : bounds;
            const Floats steps = simd::broadcast(run.steps[lane]),
                         bias = simd::broadcast(number == runs - 1 ? biases_[lane] : 0),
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
        if (!(lengths_[lane] <= longest)) {
            std::fill_n(lower_bounds_[lane], leaf_size, -0x1p110f);
            *end = {lower_bounds_[lane], present, static_cast<float>(infinity), lane};
        }
        end += end->points != 0;
    });
    return end - hits_;
}

}  // namespace starfold
