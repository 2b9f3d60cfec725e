#pragma once

#include <array>
#include <cstring>

#include "base/serial_job.hpp"

namespace starfold {

/// An integer that orders as `value` does, which must not be negative.
inline std::uint64_t sort_key(double value) {
    value += 0.0;  // Turns -0 into +0.
    std::uint64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

inline double from_sort_key(std::uint64_t bits) {
    double value;
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

namespace detail {

inline constexpr int digit_bits = 11, digit_values = 1 << digit_bits;
inline constexpr Index fewest_for_digits = 256;

/// One stable pass: copies the items in the order of digit(item).
template <class T, class Digit>
void order_by_digit(const T* items, Index size, Index grain, const Digit& digit, T* sorted,
                    Job& job) {
    Array<std::array<Index, digit_values>> slots((size + grain - 1) / grain);
    job.for_blocks(size, grain, [&](Index begin, Index end) {
        auto& counts = slots[begin / grain];
        counts.fill(0);
        for (Index i = begin; i < end; ++i) ++counts[digit(items[i])];
    });
    std::array<Index, digit_values> starts = {};
    for (auto& block : slots) {
        for (int v = 0; v < digit_values; ++v) starts[v] += std::exchange(block[v], starts[v]);
    }
    Index next = 0;
    for (Index& start : starts) next += std::exchange(start, next);
    job.for_blocks(size, grain, [&](Index begin, Index end) {
        auto& places = slots[begin / grain];
        for (int v = 0; v < digit_values; ++v) places[v] += starts[v];
        for (Index i = begin; i < end; ++i) sorted[places[digit(items[i])]++] = items[i];
    });
}

template <class T, class Key>
void sort_few(T* first, T* last, const Key& key) {
    const auto is_less = [&](const T& a, const T& b) { return key(a) < key(b); };
    if (last - first == 2 && is_less(first[1], first[0])) std::swap(first[0], first[1]);
    if (!std::is_sorted(first, last, is_less)) std::stable_sort(first, last, is_less);
}

/// Sorts by the three highest digits that vary, which tell nearly all keys apart, and then the runs
/// that those leave tied. Returns whichever of `items` and `spare` holds the result.
template <class T, class Key>
T* sort_by_digits(T* items, T* spare, Index size, const Key& key, Job& job) {
    Index grain = size;
    while (grain > light_grain && grain > size / 128) grain = grain / 2 + 1;
    const auto differences = [&](Index begin, Index end) {
        std::uint64_t bits = 0;
        for (Index i = begin; i < end; ++i) bits |= key(items[i]) ^ key(items[0]);
        return bits;
    };
    std::uint64_t varying = job.reduce(size, grain, std::uint64_t{0}, differences, std::bit_or{});
    int shifts[3] = {}, passes = 0;
    for (; varying && passes < 3; ++passes) {
        shifts[passes] = std::max(64 - __builtin_clzll(varying) - digit_bits, 0);
        varying &= (std::uint64_t{1} << shifts[passes]) - 1;
    }
    for (; passes--; std::swap(items, spare)) {
        const auto digit = [&key, shift = shifts[passes]](const T& item) {
            return key(item) >> shift & (digit_values - 1);
        };
        order_by_digit(items, size, grain, digit, spare, job);
    }
    if (!varying) return items;

    const auto high_bits = [&key, shift = shifts[2]](const T& item) { return key(item) >> shift; };
    const auto is_lower = [&](const T& a, const T& b) { return high_bits(a) < high_bits(b); };
    std::vector<T*> starts{items};  // Of blocks that cut no run.
    for (Index i = grain; i < size + grain; i += grain) {
        T* const last = items + std::min(i, size) - 1;
        starts.push_back(std::upper_bound(last, items + size, *last, is_lower));
    }
    job.run(starts.size() - 1, [&](Index block) {
        for (T *first = starts[block], *last = first; first < starts[block + 1]; first = last) {
            while (++last < starts[block + 1] && !is_lower(*first, *last)) {
            }
            if (last - first >= fewest_for_digits) {
                SerialJob alone(job);
                T* const run =
                    sort_by_digits(first, spare + (first - items), last - first, key, alone);
                if (run != first) std::copy_n(run, last - first, first);
            } else if (last - first > 1) {
                sort_few(first, last, key);
            }
        }
    });
    return items;
}

}  // namespace detail

/// A stable, parallel radix sort by the unsigned integer key(item).
template <class T, class Key>
void radix_sort(Array<T>& items, const Key& key, Job& job) {
    const Index size = items.size();
    if (size < detail::fewest_for_digits) {
        return detail::sort_few(items.data(), items.data() + size, key);
    }
    Array<T> spare(size);
    if (detail::sort_by_digits(items.data(), spare.data(), size, key, job) == spare.data()) {
        items.swap(spare);
    }
}

}  // namespace starfold
