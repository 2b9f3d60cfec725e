#include "base/select.hpp"

#include <algorithm>
#include <numeric>

namespace starfold {
namespace {

using simd::Floats;
using simd::Ints;
using simd::Mask;

constexpr int pivot_count = 16;
constexpr float none = std::numeric_limits<float>::infinity();

Mask valid_lanes(Index remaining) {
    return simd::first_bits(std::min<Index>(remaining, float_lanes));
}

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

void argsort(const double* keys, const Id* ties, Index size, Id* order) {
    constexpr int most_to_count = 256, lanes = simd::lanes<double>, vectors = 3;
    const auto comes_first = [&](Id a, Id b) {
        return keys[a] < keys[b] || (keys[a] == keys[b] && ties[a] < ties[b]);
    };
    if (size > most_to_count) {
        std::iota(order, order + size, 0);
        std::sort(order, order + size, comes_first);
        return;
    }
    // An item's place is the number of smaller keys: quadratic, but free of branches.
    using Counts = decltype(simd::Doubles{} < simd::Doubles{});
    std::int64_t ranks[most_to_count + vectors * lanes];
    for (Index first = 0; first < size; first += vectors * lanes) {
        simd::Doubles chunks[vectors];
        Counts counts[vectors] = {};
        for (int v = 0; v < vectors; ++v) chunks[v] = simd::load(keys + first + v * lanes);
        for (Index i = 0; i < size; ++i) {
            for (int v = 0; v < vectors; ++v) {
                counts[v] = simd::count_where(chunks[v] > keys[i], counts[v]);
            }
        }
        for (int v = 0; v < vectors; ++v) simd::store(ranks + first + v * lanes, counts[v]);
    }
    Index total = 0;
    for (Id i = 0; i < size; ++i) {
        order[ranks[i]] = i;
        total += ranks[i];
    }
    if (total == size * (size - 1) / 2) return;

    // Equal keys share a rank, and own the places from it on.
    int sharing[most_to_count] = {};
    for (Id i = 0; i < size; ++i) order[ranks[i] + sharing[ranks[i]]++] = i;
    for (Index first = 0; first < size; first += sharing[first]) {
        if (sharing[first] > 1) {
            std::sort(order + first, order + first + sharing[first], comes_first);
        }
    }
}

}  // namespace starfold
