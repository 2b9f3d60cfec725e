#include <cmath>
#include <numeric>

#include "base/select.hpp"

namespace starfold {
namespace {

constexpr int most_to_count = 12 * simd::lanes<double>;

/// Sets each key's rank to the number of smaller ones: quadratic, but free of branches. Returns
/// whether all differ.
bool count_smaller(const double* keys, Index size, std::int64_t* ranks) {
    constexpr int lanes = simd::lanes<double>, vectors = lanes == 8 ? 2 : 3;
    using Counts = decltype(simd::Doubles{} < simd::Doubles{});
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
    return std::accumulate(ranks, ranks + size, Index{0}) == size * (size - 1) / 2;
}

/// Fills `order` with item(i) for up to `most_to_count` keys.
template <class Item>
void order_few(const double* keys, const Id* ties, Index size, const Item& item, Id* order) {
    std::int64_t ranks[most_to_count];
    if (!count_smaller(keys, size, ranks)) {
        double distinct[most_to_count];  // Rank, tie and place fit in a double's 53 bits.
        for (Index i = 0; i < size; ++i) distinct[i] = (ranks[i] << 40) + ties[item(i)] * 128.0 + i;
        std::fill_n(distinct + size, most_to_count - size, 0.0);
        count_smaller(distinct, size, ranks);
    }
    for (Index i = 0; i < size; ++i) order[ranks[i]] = item(i);
}

/// Moves the items whose keys are below the pivot to the front, and returns their number.
Index move_below(double pivot, double* keys, Id* items, Index size) {
    Index lower = 0;
    for (Index i = 0; i < size; ++i) {
        const bool is_below = keys[i] < pivot;
        std::swap(keys[i], keys[lower]);
        std::swap(items[i], items[lower]);
        lower += is_below;
    }
    return lower;
}

/// A quicksort down to lists that can be counted. It gives up after `depth` levels, which only
/// contrived orders reach.
bool order_many(double* keys, const Id* ties, Index size, Id* items, int depth) {
    if (size <= most_to_count) {
        Id unsorted[most_to_count];
        std::copy_n(items, size, unsorted);
        order_few(keys, ties, size, [&](Index i) { return unsorted[i]; }, items);
        return true;
    }
    if (depth == 0) return false;
    const double pivot = simd::median(keys[size / 4], keys[size / 2], keys[size - size / 4]);
    Index lower = move_below(pivot, keys, items, size);
    if (lower == 0) {  // The pivot is the least key, and the ties order those that equal it.
        lower = move_below(std::nextafter(pivot, infinity), keys, items, size);
        for (Index i = 0; i < lower; ++i) keys[i] = ties[items[i]];
    }
    return order_many(keys, ties, lower, items, depth - 1) &&
           order_many(keys + lower, ties, size - lower, items + lower, depth - 1);
}

}  // namespace

void argsort(const double* keys, const Id* ties, Index size, Id* order) {
    if (size <= most_to_count) return order_few(keys, ties, size, [](Id i) { return i; }, order);
    std::vector<double> moving(keys, keys + size + select_padding);
    std::iota(order, order + size, 0);
    if (order_many(moving.data(), ties, size, order, 80)) return;
    std::sort(order, order + size, [&](Id a, Id b) {
        return std::pair(keys[a], ties[a]) < std::pair(keys[b], ties[b]);
    });
}

}  // namespace starfold
