// A block of queries against the points of a leaf.
#include "neighbors/query_block.hpp"

namespace starfold {
namespace {

using simd::Floats;

/// Calls body(first lane, vectors) over `size` lanes: four vectors at a time, to hide latency.
template <class T, class Body>
void for_lane_groups(int size, const Body& body) {
    constexpr int width = simd::lanes<T>;
    int first = 0;
    for (; first + 3 * width < size; first += 4 * width) {
        body(first, std::integral_constant<int, 4>{});
    }
    for (; first < size; first += width) body(first, std::integral_constant<int, 1>{});
}

}  // namespace

/// Moves the queries to the leaf's centre, and works out the terms that bound the error there.
template <class G, class T>
void QueryBlock::shift_to(Id leaf, Mask lanes) {
    using Vector = simd::Vector<T>;
    constexpr int width = simd::lanes<T>;
    const Scaled<T>& queries = scaled<T>();
    const Tiles& tiles = tree_.tiles();
    const double *const center = tiles.center(leaf), scale = tiles.scale();
    const T error = static_cast<T>(tiles.error()), floor = static_cast<T>(tiles.length_floor());
    const Vector longest = simd::broadcast<T>(tiles.is_too_wide(leaf) ? -1 : Tiles::too_long);
    float* const shifted = shifted_.data();
    Mask bounded = 0;
    for_lane_groups<T>(size_, [&](int first, auto vectors) {
        Vector lengths[vectors] = {};
        for (Index axis = 0; axis < dims_; ++axis) {
            const auto offset = static_cast<T>((center[axis] - queries.frame.origin[axis]) * scale);
            const auto period =
                simd::broadcast(static_cast<T>(tree_.space().periods()[axis] * scale));
            for (int v = 0; v < vectors; ++v) {
                const Index at = axis * block_size + first + v * width;
                const Vector x =
                    G::nearest_image(simd::load(&queries.columns[at]) - offset, period);
                simd::store_as_floats(shifted + at, x);
                lengths[v] = G::add_fused(lengths[v], G::by_product ? x : simd::abs(x));
            }
        }
        for (int v = 0, lane = first; v < vectors; ++v, lane += width) {
            const Vector margin = error * (lengths[v] + floor) + simd::load(queries.blur + lane);
            simd::store_as_floats(margins_ + lane, margin);
            simd::store_as_floats(biases_ + lane, G::by_product ? lengths[v] - margin : -margin);
            bounded |= simd::at_most(lengths[v] + floor, longest) << lane;
        }
    });
    simd::for_bits(lanes & ~bounded, [&](int lane) {
        for (Index axis = 0; axis < dims_; ++axis) shifted[axis * block_size + lane] = 0;
        biases_[lane] = -0x1p110f;
        margins_[lane] = static_cast<float>(infinity);
    });
}

/// The distance tile. Takes the lowest `Queries` of `lanes`, whose sums all stay in registers, and
/// appends their hits.
template <class G, int Queries>
Hit* QueryBlock::bound_distances(Id leaf, Mask& lanes, Hit* hits) {
    constexpr int width = simd::lanes<float>, vectors = 4;
    const Tiles& tiles = tree_.tiles();
    const float shrink = static_cast<float>(1 - tiles.error());
    const Index dims = dims_;
    const int real = simd::count(lanes);
    const auto lane = simd::take_bits<Queries>(lanes);
    const Mask present = simd::first_bits(tree_.points_in(leaf));
    Mask near[Queries] = {};
    for (int start = 0; start < leaf_size; start += vectors * width) {
        const float *column = tiles.tile(leaf) + start, *queries = shifted_.data();
        Floats totals[Queries][vectors];
        STARFOLD_UNROLLED_FOR (int q = 0; q < Queries; ++q) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                totals[q][v] =
                    G::by_product ? simd::load(column + dims * leaf_size + v * width) : Floats{};
            }
        }
        Index axis = 0;
        do {
            STARFOLD_UNROLLED_FOR (int q = 0; q < Queries; ++q) {
                const Floats y = simd::broadcast(queries[lane[q]]);
                STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                    const Floats x = simd::load(column + v * width);
                    totals[q][v] =
                        G::by_product
                            ? simd::fma(x, y, totals[q][v])
                            : G::add_fused(totals[q][v], G::gap(x, y, tiles.periods()[axis]));
                }
            }
            column += leaf_size;
            queries += block_size;
        } while (++axis < dims);
        STARFOLD_UNROLLED_FOR (int q = 0; q < Queries; ++q) {
            const Floats reach = simd::broadcast(fast_.reach[lane[q]]);
            const float bias = biases_[lane[q]];
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                const Floats lower = (G::by_product ? totals[q][v] : totals[q][v] * shrink) + bias;
                simd::store(lower_bounds_[lane[q]] + start + v * width, lower);
                near[q] |= simd::at_most(lower, reach) << (start + v * width);
            }
        }
    }
    STARFOLD_UNROLLED_FOR (int q = 0; q < Queries; ++q) {
        *hits = {lower_bounds_[lane[q]], near[q] & present, 6 * margins_[lane[q]], lane[q]};
        hits += (hits->points != 0) & (q < real);
    }
    return hits;
}

template <class G, class T>
int QueryBlock::scan_in(Id leaf, Mask lanes) {
    constexpr int most = simd::registers == 32 ? 6 : 3;
    shift_to<G, T>(leaf, lanes);
    Hit* end = hits_;
    while (simd::count(lanes) >= most) end = bound_distances<G, most>(leaf, lanes, end);
    while (lanes) end = bound_distances<G, 2>(leaf, lanes, end);
    if (G::norm == Norm::chebyshev && tree_.space().minkowski())
        return take_powers(leaf, end - hits_);
    return end - hits_;
}

/// Tightens the hits' Chebyshev bounds to those of the p-norm, and returns how many hits are left.
int QueryBlock::take_powers(Id leaf, int hits) {
    constexpr int width = simd::lanes<float>;
    const Tiles& tiles = tree_.tiles();
    const Minkowski norm = *tree_.space().minkowski();
    const auto shrink = static_cast<float>(1 - tiles.error());
    // The most that a p-norm exceeds the largest gap by, which the errors follow.
    const auto stretch = static_cast<float>(std::pow(dims_, 1 / norm.power));
    int kept = 0;
    for (int i = 0; i < hits; ++i) {
        Hit hit = hits_[i];
        for (int start = 0; start < leaf_size && hit.slack < infinity; start += width) {
            const Mask lanes = simd::first_bits(width) << start;
            if (!(hit.points & lanes)) continue;
            const auto gap = [&](Index axis) {
                return Minkowski::Bound::gap(
                    simd::load(tiles.tile(leaf) + axis * leaf_size + start),
                    simd::broadcast(shifted_[axis * block_size + hit.lane]), tiles.periods()[axis]);
            };
            const Floats lower =
                norm.lengths<Floats>(dims_, gap) * shrink + stretch * biases_[hit.lane];
            simd::store(lower_bounds_[hit.lane] + start, lower);
            const Mask near = simd::at_most(lower, simd::broadcast(fast_.reach[hit.lane]));
            hit.points &= ~lanes | near << start;
        }
        hit.slack *= stretch;
        if (hit.points) hits_[kept++] = hit;
    }
    return kept;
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

void QueryBlock::choose_tile_kernel() {
    if (tree_.tiles().is_coded()) {
        scan_ = &QueryBlock::scan_codes;
        return;
    }
    tree_.space().with_geometry([&](auto geometry) {
        using G = decltype(geometry);
        scan_ = in_doubles_ ? &QueryBlock::scan_in<G, double> : &QueryBlock::scan_in<G, float>;
    });
}

}  // namespace starfold
