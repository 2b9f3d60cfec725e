#include "neighbors/query_block.hpp"

#include <array>

namespace starfold {
namespace {

using simd::Floats;

/// Calls body(first lane, vectors) over `size` lanes: four vectors at a time, to hide latency.
template <class T, class Body>
void for_lane_groups(int size, const Body& body) {
    constexpr int width = simd::lanes<T>;
    int first = 0;
    for (; first + 3 * width < size; first += 4 * width)
        body(first, std::integral_constant<int, 4>{});
    for (; first < size; first += width) body(first, std::integral_constant<int, 1>{});
}

/// Removes the lowest `Count` of `lanes` and lists them. If there are fewer, the first repeats.
template <int Count>
std::array<int, Count> take_lanes(Mask& lanes) {
    std::array<int, Count> taken;
    const int first = simd::lowest(lanes);
    for (int i = 0; i < Count; ++i, lanes &= lanes - 1)
        taken[i] = lanes ? simd::lowest(lanes) : first;
    return taken;
}

/// Turns each lane's mask of places into each place's mask of lanes, least remote first.
Reached by_place(const std::int32_t* near, const float* remoteness, Mask places) {
    // The bits of a float that is not negative order as it does; the lowest now break ties.
    alignas(64) std::int32_t keys[fan_size];
    std::memcpy(keys, remoteness, sizeof keys);
    for (int i = 0; i < fan_size; ++i) keys[i] = (keys[i] & 0x7ffffff0) | i;

    Reached reached;
    reached.count = simd::count(places);
    simd::for_bits(places, [&](int place) {
        Mask not_later = 0;
        for (int i = 0; i < fan_size; i += simd::lanes<Id>) {
            not_later |= simd::at_most(simd::load(keys + i), simd::broadcast(keys[place])) << i;
        }
        const int rank = simd::count(not_later & places) - 1;
        const simd::Ints bit = simd::broadcast(1 << place);
        reached.places[rank] = place;
        reached.lanes[rank] = simd::mask_of_64<Id>(
            [&](int i) { return simd::at_most(bit, simd::load(near + i) & bit); });
    });
    return reached;
}

}  // namespace

QueryBlock::QueryBlock(const KdTree& tree)
    : tree_(tree),
      dims_(tree.dims()),
      points_(block_size * dims_),

      fast_{Array<double>(dims_), Array<float>(points_.size()), Array<float>(2 * fan_size * dims_)},
      precise_{Array<double>(dims_, 0.0), Array<double>(points_.size()),
               Array<double>(2 * fan_size * dims_)},
      shifted_(points_.size()) {}

template <>
QueryBlock::Frame<float>& QueryBlock::frame() {
    return fast_;
}
template <>
QueryBlock::Frame<double>& QueryBlock::frame() {
    return precise_;
}

void QueryBlock::load(const Rows& source, const Id* queries, int count) {
    size_ = count;
    active_ = simd::first_bits(count);
    std::copy_n(queries, count, queries_);
    std::visit(
        [&](auto view) {
            for (int lane = 0; lane < count; ++lane) __builtin_prefetch(view.row(queries[lane]));
            for (int lane = 0; lane < count; ++lane) {
                const auto* const row = view.row(queries[lane]);
                for (Index axis = 0; axis < dims_; ++axis) points_[lane * dims_ + axis] = row[axis];
            }
        },
        source);
    for (Index axis = 0; axis < dims_; ++axis) {
        fast_.origin[axis] =
            simd::median(point(0)[axis], point(count / 2)[axis], point(count - 1)[axis]);
    }
    std::fill_n(fast_.reach, block_size, infinity);
    std::fill_n(precise_.reach, block_size, infinity);
    fill(fast_);

    bool usable = tree_.space().with_geometry([&](auto geometry) {
        std::fill_n(fast_.blur, block_size, 0.0f);
        for (Index axis = 0; axis < dims_; ++axis) {
            const float* const column = &fast_.columns[axis * block_size];

            for (int first = 0; first < count; first += simd::lanes<float>) {
                const Floats x = simd::load(column + first);
                simd::store(fast_.blur + first,
                            geometry.add(simd::load(fast_.blur + first), simd::abs(x)));
            }
        }
        return !geometry.periodic;  // A wrap round the box cancels digits.
    });
    for (float& blur : fast_.blur) {
        usable &= blur <= Tiles::too_long;
        blur *= 0x1p-22f;
    }
    in_doubles_ = false;
    usable ? use_kernels<float>() : use_doubles();
}

template <class T>
void QueryBlock::fill(Frame<T>& frame) {
    const double scale = tree_.tiles().scale();
    const int size = size_, padded_size = simd::padded<T>(size);
    for (Index axis = 0; axis < dims_; ++axis) {
        T* const column = &frame.columns[axis * block_size];
        const double origin = frame.origin[axis];
        for (int lane = 0; lane < size; ++lane)
            column[lane] = static_cast<T>((point(lane)[axis] - origin) * scale);
        std::fill(column + size, column + padded_size, 0);
    }
}

template <class T>
void QueryBlock::use_kernels() {
    tree_.space().with_geometry([&](auto geometry) {
        reach_ = &QueryBlock::reach_in<decltype(geometry), T>;
        scan_ = &QueryBlock::scan_in<decltype(geometry), T>;
    });
}

void QueryBlock::use_doubles() {
    if (std::exchange(in_doubles_, true)) return;
    fill(precise_);
    use_kernels<double>();
}

template <class G, class T>
Reached QueryBlock::reach_in(Id fan, Mask lanes, Mask wanted) {
    using Vector = simd::Vector<T>;
    constexpr int width = simd::lanes<T>, vectors = fan_size / width;
    constexpr int together = std::max(1, 4 / vectors);  // Queries whose sums overlap in time.
    Frame<T>& queries = frame<T>();
    const double scale = tree_.tiles().scale();
    const T shrink = static_cast<T>(1 - tree_.tiles().error());
    const Index dims = dims_;

    const double* const limits = tree_.fans().boxes(fan);
    T* const boxes = queries.boxes.data();
    for (Index axis = 0; axis < dims; ++axis) {
        const double origin = queries.origin[axis];
        for (Index i = 2 * fan_size * axis; i < 2 * fan_size * (axis + 1); ++i) {
            boxes[i] = static_cast<T>((limits[i] - origin) * scale);
        }
    }

    alignas(64) std::int32_t near[block_size] = {};  // By lane: a bit for each box in reach.
    Vector sums[vectors] = {};
    Mask any = 0;
    while (lanes) {
        const auto lane = take_lanes<together>(lanes);
        Vector totals[together][vectors] = {};
        for (Index axis = 0; axis < dims; ++axis) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                const Vector low = simd::load(boxes + 2 * fan_size * axis + v * width);
                const Vector high = simd::load(boxes + 2 * fan_size * axis + fan_size + v * width);
                STARFOLD_UNROLLED_FOR (int q = 0; q < together; ++q) {
                    const Vector x = simd::broadcast(queries.columns[axis * block_size + lane[q]]);
                    Vector gap = x - simd::min(simd::max(x, low), high);
                    if constexpr (!G::by_product) gap = simd::abs(gap);
                    if constexpr (G::periodic) {
                        const auto period = static_cast<T>(tree_.space().periods()[axis] * scale);
                        gap = simd::min(gap, period - simd::max(high - x, x - low));
                    }
                    totals[q][v] = G::add_fused(totals[q][v], gap);
                }
            }
        }
        STARFOLD_UNROLLED_FOR (int q = 0; q < together; ++q) {
            Mask places = 0;
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                const Vector lower = totals[q][v] * shrink - queries.blur[lane[q]];
                places |= simd::at_most(lower, simd::broadcast(queries.reach[lane[q]]))
                          << v * width;
                sums[v] += totals[q][v];
            }
            near[lane[q]] = places;
            any |= places;
        }
    }
    alignas(64) float remoteness[fan_size];
    for (int v = 0; v < vectors; ++v) simd::store_as_floats(remoteness + v * width, sums[v]);
    return by_place(near, remoteness, any & wanted);
}

/// Moves the queries to the leaf's centre, and works out the terms that bound the error there.
template <class G, class T>
void QueryBlock::shift_to(Id leaf, Mask lanes) {
    using Vector = simd::Vector<T>;
    constexpr int width = simd::lanes<T>;
    const Frame<T>& queries = frame<T>();
    const Tiles& tiles = tree_.tiles();
    const double *const center = tiles.center(leaf), scale = tiles.scale();
    const T error = static_cast<T>(tiles.error()), floor = static_cast<T>(tiles.length_floor());
    const Vector longest = simd::broadcast<T>(tiles.is_too_wide(leaf) ? -1 : Tiles::too_long);
    float* const shifted = shifted_.data();
    Mask bounded = 0;
    for_lane_groups<T>(size_, [&](int first, auto vectors) {
        Vector lengths[vectors] = {};
        for (Index axis = 0; axis < dims_; ++axis) {
            const auto offset = static_cast<T>((center[axis] - queries.origin[axis]) * scale);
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
    const auto lane = take_lanes<Queries>(lanes);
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
    return end - hits_;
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
