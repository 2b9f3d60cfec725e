#include "neighbors/query_block.hpp"

namespace starfold {
namespace {

using simd::Doubles;
using simd::Floats;

/// Plain Euclidean tiles use |q - x|^2 = |q|^2 + |x|^2 - 2 q.x: one instruction an axis.
template <class G>
constexpr bool by_product = G::norm == Norm::euclidean && !G::periodic;

/// Queries that share each load of a tile: as many as leave their sums in registers.
constexpr int queries_per_pass = simd::registers == 32 ? 6 : 3;

}  // namespace

QueryBlock::QueryBlock(const KdTree& tree)
    : tree_(tree),
      dims_(tree.dims()),
      stride_(simd::padded<double>(dims_)),
      points_(Index{block_size} * stride_),
      columns_(Index{block_size} * dims_),
      means_(dims_),
      shifted_(points_.size()) {
    tree.space().with_geometry([&](auto geometry) {
        reaching_ = &QueryBlock::reaching_in<decltype(geometry)>;
        scan_ = &QueryBlock::scan_in<decltype(geometry)>;
    });
}

void QueryBlock::load(const Rows& source, const Id* queries, int count) {
    size_ = count;
    active_ = simd::first_bits(count);
    std::copy_n(queries, count, queries_);
    std::fill(means_.begin(), means_.end(), 0.0);
    const int lanes = simd::padded<double>(count);
    std::visit(
        [&](auto view) {
            for (int lane = 0; lane < lanes; ++lane) {
                const auto* const row = view.row(queries[std::min(lane, count - 1)]);
                double* const point = &points_[Index{lane} * stride_];
                simd::store(point + stride_ - simd::lanes<double>, Doubles{});
                for (int axis = 0; axis < dims_; ++axis) {
                    point[axis] = columns_[Index{axis} * block_size + lane] = row[axis];
                    means_[axis] += row[axis];
                }
                set_reach(lane, infinity);
            }
        },
        source);
    for (double& mean : means_) mean /= lanes;
}

template <class G>
Mask QueryBlock::reaching_in(Id node, Mask lanes) const {
    constexpr int width = simd::lanes<double>;
    const double *const low = tree_.box(node), *const high = low + dims_;
    const double* const periods = tree_.space().periods();
    const auto test = [&](auto vectors, int first) {
        Doubles totals[vectors] = {};
        const double* column = &columns_[first];
        for (int axis = 0; axis < dims_; ++axis, column += block_size) {
            const Doubles from = simd::broadcast(low[axis]), to = simd::broadcast(high[axis]);
            for (int v = 0; v < vectors; ++v) {
                const Doubles x = simd::load(column + v * width);
                Doubles gap = x - simd::min(simd::max(x, from), to);
                if constexpr (!by_product<G>) gap = simd::abs(gap);
                if constexpr (G::periodic) {
                    gap = simd::min(gap, periods[axis] - simd::max(to - x, x - from));
                }
                totals[v] = G::add_fused(totals[v], gap);
            }
        }
        Mask near = 0;
        for (int v = 0; v < vectors; ++v) {
            near |= simd::at_most(totals[v], simd::load(box_reach_ + first + v * width))
                    << v * width;
        }
        return near << first;
    };
    // A full block is tested without branches; a sparse one, vector by vector.
    Mask near = 0;
    if (size_ > block_size - width) {
        for (int first = 0; first < block_size; first += 8 * width) {
            near |= test(std::integral_constant<int, 8>{}, first);
        }
    } else {
        for (int first = 0; first < size_; first += width) {
            near |= test(std::integral_constant<int, 1>{}, first);
        }
    }
    return near & lanes;
}

/// Gives each lane a slot, with its query in the leaf's frame and the terms that bound the error.
template <class G>
int QueryBlock::shift_to(Id leaf, Mask lanes) {
    const Tiles& tiles = tree_.tiles();
    const double *const center = tiles.center(leaf), *const periods = tree_.space().periods();
    const double scale = tiles.scale(), error = tiles.error(), floor = tiles.length_floor();
    const double longest = tiles.is_too_wide(leaf) ? -1 : Tiles::too_long;
    const int stride = stride_;
    int slot = 0;
    simd::for_bits(lanes, [&](int lane) {
        const double* const query = point(lane);
        float* const shifted = &shifted_[Index{slot} * stride];
        Doubles parts = {};
        for (int axis = 0; axis < stride; axis += simd::lanes<double>) {
            const Doubles offset = simd::load(query + axis) - simd::load(center + axis);
            const Doubles x = G::nearest_image(offset, simd::load(periods + axis)) * scale;
            simd::store_narrowed(shifted + axis, by_product<G> ? -2 * x : x);
            parts = G::add_fused(parts, by_product<G> ? x : simd::abs(x));
        }
        const double length = G::merge_lanes(parts), margin = error * (length + floor);
        biases_[slot] = static_cast<float>(by_product<G> ? length - margin : -margin);
        hits_[slot] = {lower_bounds_[slot], 0, static_cast<float>(6 * margin), lane};
        if (__builtin_expect(length + floor > longest, false)) {
            std::fill_n(shifted, stride, 0.0f);
            biases_[slot] = -0x1p110f;
            hits_[slot].slack = static_cast<float>(infinity);
        }
        ++slot;
    });
    return slot;
}

/// The distance tile: fills the lower bounds and hits of the slots from `first` to `end`.
template <class G, int Queries>
void QueryBlock::bound_distances(const float* tile, int first, int end) {
    constexpr int width = simd::lanes<float>, vectors = 4;
    const float* const periods = tree_.tiles().periods();
    const float shrink = static_cast<float>(1 - tree_.tiles().error());
    const Index dims = dims_, stride = stride_;
    for (; first + Queries <= end; first += Queries) {
        const float* const queries = &shifted_[first * stride];
        Mask near[Queries] = {};
        for (int start = 0; start < leaf_size; start += vectors * width) {
            const float* column = tile + start;
            Floats totals[Queries][vectors];
            STARFOLD_UNROLL for (int q = 0; q < Queries; ++q) {
                STARFOLD_UNROLL for (int v = 0; v < vectors; ++v) {
                    totals[q][v] = by_product<G> ? simd::load(column + dims * leaf_size + v * width)
                                                 : Floats{};
                }
            }
            Index axis = 0;
            do {
                STARFOLD_UNROLL for (int q = 0; q < Queries; ++q) {
                    const Floats y = simd::broadcast(queries[q * stride + axis]);
                    STARFOLD_UNROLL for (int v = 0; v < vectors; ++v) {
                        const Floats x = simd::load(column + v * width);
                        totals[q][v] =
                            by_product<G> ? simd::fma(x, y, totals[q][v])
                                          : G::add_fused(totals[q][v], G::gap(x, y, periods[axis]));
                    }
                }
                column += leaf_size;
            } while (++axis < dims);
            STARFOLD_UNROLL for (int q = 0; q < Queries; ++q) {
                const Floats reach = simd::broadcast(tile_reach_[hits_[first + q].lane]);
                const float bias = biases_[first + q];
                STARFOLD_UNROLL for (int v = 0; v < vectors; ++v) {
                    const Floats lower =
                        (by_product<G> ? totals[q][v] : totals[q][v] * shrink) + bias;
                    simd::store(lower_bounds_[first + q] + start + v * width, lower);
                    near[q] |= simd::at_most(lower, reach) << (start + v * width);
                }
            }
        }
        for (int q = 0; q < Queries; ++q) hits_[first + q].points = near[q];
    }
    if constexpr (Queries > 1) bound_distances<G, Queries / 2>(tile, first, end);
}

template <class G>
int QueryBlock::scan_in(Id leaf, Mask lanes) {
    const int slots = shift_to<G>(leaf, lanes);
    bound_distances<G, queries_per_pass>(tree_.tiles().tile(leaf), 0, slots);
    const Mask present = simd::first_bits(tree_.points_in(leaf));
    int count = 0;
    for (int slot = 0; slot < slots; ++slot) {
        const Hit& hit = hits_[slot];
        const Mask points = hit.points & present;
        hits_[count] = {hit.lower_bounds, points, hit.slack, hit.lane};
        count += points != 0;
    }
    return count;
}

Mask QueryBlock::confirm(Id leaf, const Hit& hit, Mask candidates, double limit) const {
    const Tiles& tiles = tree_.tiles();
    const double sure = tiles.surely_within(std::min(limit * tiles.unit(), 0x1p120), hit.slack);
    const Floats bound = simd::broadcast(static_cast<float>(sure));
    Mask within = candidates & simd::mask_of_64<float>([&](int i) {
                      return simd::at_most(simd::load(hit.lower_bounds + i), bound);
                  });
    simd::for_bits(candidates & ~within, [&](int i) {
        if (tree_.measure(point(hit.lane), leaf * leaf_size + i) <= limit) within |= simd::bit(i);
    });
    return within;
}

}  // namespace starfold
