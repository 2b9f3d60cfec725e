#pragma once

namespace starfold::simd {

/// Changes nothing. Applied to integer sums after their loop, it stops GCC from copying and
/// spilling them inside it, which takes longer than the sums do.
template <class V>
[[gnu::always_inline]] inline V pinned(V vector) {
#if defined(__SSE2__)
    asm volatile("" : "+v"(vector));
#endif
    return vector;
}

}  // namespace starfold::simd
