// Order statistics of values in any order, with no branch on a single value.
#pragma once

#include <algorithm>

#include "base/random.hpp"

namespace starfold {

/// Moves the values that pass to the front, and returns their number.
template <class T, class Test>
Index move_forward(T* values, Index size, const Test& passes) {
    Index count = 0;
    for (Index i = 0; i < size; ++i) {
        const T value = values[i];
        values[i] = values[count];
        values[count] = value;
        count += passes(value);
    }
    return count;
}

/// Puts at each of the ascending ranks, which lie from `begin` to `end`, what a sort would.
template <class T>
void settle_ranks(T* values, Index begin, Index end, const Index* rank, const Index* last_rank) {
    while (rank != last_rank && end - begin > 1) {
        const Index size = end - begin;
        const std::uint64_t bits = Random(0).bits(size);
        const auto any = [&](int i) {
            return values[begin + ((bits >> 21 * i & 0x1fffff) * size >> 21)];
        };
        const T a = any(0), b = any(1), c = any(2);
        const T pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
        const Index below = move_forward(values + begin, size, [=](T x) { return x < pivot; });
        // A pivot that is the least value takes all its copies, which are then in place.
        const auto is_copy = [=](T x) { return !(pivot < x); };
        const Index cut = begin + (below ? below : move_forward(values + begin, size, is_copy));
        const Index* const middle = std::lower_bound(rank, last_rank, cut);
        if (below && middle == last_rank) {
            end = cut;
            continue;
        }
        if (below) settle_ranks(values, begin, cut, rank, middle);
        begin = cut;
        rank = middle;
    }
}

/// The value with this share of the others below it. Reorders `values`, which must not be empty.
template <class Values>
auto quantile(Values& values, double share) {
    const Index size = values.size(), rank = std::min<Index>(std::min(share, 1.0) * size, size - 1);
    settle_ranks(values.data(), 0, size, &rank, &rank + 1);
    return values[rank];
}

}  // namespace starfold
