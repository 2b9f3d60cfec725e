#pragma once

#include <algorithm>
#include <cstdint>

namespace starfold::simd {

inline void prefetch_line(const void* address) {
    __builtin_prefetch(address);
    asm volatile("");  // Or GCC drops calls to a function that only prefetches.
}

/// Starts fetching the first `count` items, or their first 4 kB: the hardware follows on from
/// there.
template <class T>
void prefetch(const T* items, std::int64_t count) {
    const char* const first = reinterpret_cast<const char*>(items);
    const std::int64_t last = std::min<std::int64_t>(count * sizeof(T), 4096) - 1;
    for (std::int64_t offset = 0; offset < last; offset += 64) prefetch_line(first + offset);
    prefetch_line(first + last);
}

}  // namespace starfold::simd
