#pragma once

#include <array>
#include <cstring>

#include "base/parallel.hpp"

namespace starfold {

/// An integer that orders as `value` does, which must not be negative.
inline std::uint64_t sort_key(double value) {
    value += 0.0;  // Turns -0 into +0.
    std::uint64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

/// A stable, parallel radix sort by the unsigned integer key(item).
template <class T, class Key>
void radix_sort(Array<T>& items, const Key& key, Job& job) {
    constexpr int digit_bits = 11, digits = 1 << digit_bits;
    constexpr Index grain = 4 * light_grain;
    const Index size = items.size();
    if (size < 256) {
        std::stable_sort(items.begin(), items.end(),
                         [&](const T& a, const T& b) { return key(a) < key(b); });
        return;
    }
    const auto differences = [&](Index begin, Index end) {
        std::uint64_t bits = 0;
        for (Index i = begin; i < end; ++i) bits |= key(items[i]) ^ key(items[0]);
        return bits;
    };
    std::uint64_t varying = job.reduce(size, grain, std::uint64_t{0}, differences, std::bit_or{});

    Array<T> sorted(size);
    std::vector<std::array<Index, digits>> slots((size + grain - 1) / grain);
    while (varying) {
        const int shift = __builtin_ctzll(varying);
        varying &= ~(std::uint64_t{digits - 1} << shift);
        const auto digit = [&key, shift](const T& item) {
            return key(item) >> shift & (digits - 1);
        };
        job.for_blocks(size, grain, [&](Index begin, Index end) {
            auto& counts = slots[begin / grain];
            counts.fill(0);
            for (Index i = begin; i < end; ++i) ++counts[digit(items[i])];
        });
        Index next = 0;
        for (int value = 0; value < digits; ++value) {
            for (auto& block : slots) next += std::exchange(block[value], next);
        }
        job.for_blocks(size, grain, [&](Index begin, Index end) {
            auto& places = slots[begin / grain];
            for (Index i = begin; i < end; ++i) sorted[places[digit(items[i])]++] = items[i];
        });
        items.swap(sorted);
    }
}

}  // namespace starfold
