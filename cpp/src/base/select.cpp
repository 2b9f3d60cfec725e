#include "base/select.hpp"

#include <algorithm>

#include "base/transpose.hpp"

namespace starfold {
namespace {

using simd::Floats;
using simd::Ints;
using simd::Mask;

constexpr int pivot_count = 16;
constexpr float none = std::numeric_limits<float>::infinity();

/// The least pivot, one a lane, with at least k values at or below it; or infinity.
float least_covering(const float* values, Index size, Index k) {
    float pivots[pivot_count];
    for (int i = 0; i < pivot_count; ++i) pivots[i] = values[i * size / pivot_count];
    constexpr int vectors = pivot_count / float_lanes;
    Floats candidates[vectors];
    Ints even[vectors] = {}, odd[vectors] = {};  // Two chains hide the latency of the addition.
    for (int v = 0; v < vectors; ++v) candidates[v] = simd::load(pivots + v * float_lanes);
    const auto tally = [&](Ints* counts, float value) {
        for (int v = 0; v < vectors; ++v) {
            counts[v] = simd::count_where<Ints>(candidates[v] >= value, counts[v]);
        }
    };
    for (Index i = 0; i + 1 < size; i += 2) {
        tally(even, values[i]);
        tally(odd, values[i + 1]);
    }
    tally(even, size % 2 ? values[size - 1] : none);

    Floats least = simd::broadcast(none);
    for (int v = 0; v < vectors; ++v) {
        least = even[v] + odd[v] >= static_cast<Id>(k) ? simd::min(least, candidates[v]) : least;
    }
    return simd::fold<float>(least, [](auto a, auto b) { return simd::min(a, b); });
}

/// The same for a long list: bisects among its own pivots, with the values in the lanes.
float bisect_covering(const float* values, Index size, Index k) {
    float too_low = -none, enough = none;
    for (Index step = 0; step < 32; ++step) {
        const float pivot = values[step * 13 % 32 * size / 32];  // Out of order, as lists trend.
        if (pivot <= too_low || pivot >= enough) continue;
        Index count = 0, i = 0;
        const auto below = [&] {
            return simd::at_most(simd::load(values + i), simd::broadcast(pivot));
        };
        for (; i + float_lanes < size; i += float_lanes) count += simd::count(below());
        count += simd::count(below() & valid_lanes(size - i));
        (count >= k ? enough : too_low) = pivot;
    }
    return enough;
}

}  // namespace

float bound_kth_smallest(const float* values, Index size, Index k) {
    float minima[pivot_count];
    if (k <= pivot_count / 2 && size >= 2 * pivot_count) {
        // For a small k, the k-th of 16 groups' minima is a closer bound, and a cheaper one.
        for (int first = 0; first < pivot_count; first += float_lanes) {
            Floats least = simd::load(values + first);
            for (Index i = first + pivot_count; i + float_lanes <= size; i += pivot_count) {
                least = simd::min(least, simd::load(values + i));
            }
            simd::store(minima + first, least);
        }
        return least_covering(minima, pivot_count, k);
    }
    const float bound =
        size <= 256 ? least_covering(values, size, k) : bisect_covering(values, size, k);
    return bound < none ? bound : *std::max_element(values, values + size);
}

float kth_smallest(const float* values, Index size, Index k, float* scratch) {
    float* const below = scratch;
    float* const above = scratch + size + select_padding;
    // Each pass keeps the side of a pivot that holds the answer. Writing never overtakes reading,
    // so a side can be its own source.
    for (int pass = 0; size > pivot_count; ++pass) {
        if (pass == 64) {  // Only contrived orders make so many pivots bad.
            std::copy_n(values, values == below ? 0 : size, below);
            std::nth_element(below, below + k - 1, below + size);
            return below[k - 1];
        }
        const float pivot =
            simd::median(values[size / 4], values[size / 2], values[size - size / 4]);
        const Floats pivots = simd::broadcast(pivot);
        Index lower = 0, higher = 0;
        for (Index i = 0; i < size; i += float_lanes) {
            const Floats chunk = simd::load(values + i);
            const Mask less = ~simd::at_most(pivots, chunk) & valid_lanes(size - i);
            const Mask more = ~simd::at_most(chunk, pivots) & valid_lanes(size - i);
            simd::store_packed(below + lower, chunk, less);
            simd::store_packed(above + higher, chunk, more);
            lower += simd::count(less);
            higher += simd::count(more);
        }
        if (k > lower && k <= size - higher) return pivot;
        const bool is_below = k <= lower;
        values = is_below ? below : above;
        k -= is_below ? 0 : size - higher;
        size = is_below ? lower : higher;
    }
    return bound_kth_smallest(values, size, k);  // Every value is a pivot, so the bound is exact.
}

Floats kth_smallest_of_each(const float* const* lists, const Index* sizes, Index k) {
    Floats least[most_side_by_side];  // In each lane, ascending.
    std::fill_n(least, k, simd::broadcast(none));
    const Index longest = *std::max_element(sizes, sizes + float_lanes);
    for (Index first = 0; first < longest; first += float_lanes) {
        Floats square[float_lanes];
        STARFOLD_UNROLLED_FOR (int lane = 0; lane < float_lanes; ++lane) {
            const auto is_valid = simd::lane_numbers() < static_cast<Id>(sizes[lane] - first);
            square[lane] = is_valid ? simd::load(lists[lane] + first) : simd::broadcast(none);
        }
        simd::transpose(square);
        for (Index rank = 0; rank < std::min(k, first + float_lanes); ++rank) {
            Floats low = least[rank];
            STARFOLD_UNROLLED_FOR (Floats& values : square) {
                const Floats high = simd::max(low, values);
                low = simd::min(low, values);
                values = high;
            }
            least[rank] = low;
        }
    }
    return least[k - 1];
}

Index keep_at_most(float limit, float* values, Id* ids, Index size) {
    Index kept = 0;
    for (Index i = 0; i < size; i += float_lanes) {
        const Floats chunk = simd::load(values + i);
        const Mask keep = simd::at_most(chunk, simd::broadcast(limit)) & valid_lanes(size - i);
        simd::store_packed(ids + kept, simd::load(ids + i), keep);
        simd::store_packed(values + kept, chunk, keep);
        kept += simd::count(keep);
    }
    return kept;
}

}  // namespace starfold
