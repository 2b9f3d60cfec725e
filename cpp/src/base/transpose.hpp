// Transposing a square of vectors in registers.
#pragma once

#include "base/simd.hpp"

namespace starfold::simd {

/// Swaps the off-diagonal blocks of every square of twice `Side` in the two rows a and b.
template <int Side, class V, int... Lane>
void swap_blocks(V& a, V& b, std::integer_sequence<int, Lane...>) {
    constexpr int size = sizeof...(Lane);
    const V upper = __builtin_shufflevector(a, b, (Lane & Side ? size + Lane - Side : Lane)...);
    b = __builtin_shufflevector(a, b, (Lane & Side ? size + Lane : Lane + Side)...);
    a = upper;
}

template <int Side = 1, class V, int Size>
[[gnu::always_inline]] inline void transpose(V (&square)[Size]) {
    STARFOLD_UNROLLED_FOR (int i = 0; i < Size; ++i) {
        if (i & Side) continue;
        swap_blocks<Side>(square[i], square[i | Side], std::make_integer_sequence<int, Size>{});
    }
    if constexpr (2 * Side < Size) transpose<2 * Side>(square);
}

}  // namespace starfold::simd
