// A block of queries against the boxes of a fan.
#include "neighbors/query_block.hpp"

namespace starfold {
namespace {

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

template <class G, class T>
Reached QueryBlock::reach_in(Id fan, Mask lanes, Mask wanted) {
    using Vector = simd::Vector<T>;
    constexpr int width = simd::lanes<T>, vectors = fan_size / width;
    constexpr int together = std::max(1, 4 / vectors);  // Queries whose sums overlap in time.
    Scaled<T>& queries = scaled<T>();
    const double scale = tree_.tiles().scale();
    const T shrink = std::is_same_v<T, float> ? static_cast<T>(1 - tree_.tiles().error()) : 1;
    const Index dims = dims_;

    const double* const limits = tree_.fans().boxes(fan);
    T* const boxes = queries.boxes.data();
    for (Index axis = 0; axis < dims; ++axis) {
        const double origin = queries.frame.origin[axis];
        for (Index i = 2 * fan_size * axis; i < 2 * fan_size * (axis + 1); ++i) {
            boxes[i] = static_cast<T>((limits[i] - origin) * scale);
        }
    }

    alignas(64) std::int32_t near[block_size] = {};  // By lane: a bit for each box in reach.
    Vector sums[vectors] = {};
    Mask any = 0;
    while (lanes) {
        const auto lane = simd::take_bits<together>(lanes);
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

void QueryBlock::choose_fan_kernel() {
    tree_.space().with_geometry([&](auto geometry) {
        using G = decltype(geometry);
        reach_ = in_doubles_ ? &QueryBlock::reach_in<G, double> : &QueryBlock::reach_in<G, float>;
    });
}

}  // namespace starfold
