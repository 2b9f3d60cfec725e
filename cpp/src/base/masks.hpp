#pragma once

#include <array>
#include <cstdint>

namespace starfold::simd {

/// One bit a lane or item, the first lowest.
using Mask = std::uint64_t;

inline Mask first_bits(std::int64_t count) {
    return count >= 64 ? ~Mask{0} : (Mask{1} << count) - 1;
}
inline Mask bit(int position) { return Mask{1} << position; }
inline int count(Mask mask) { return __builtin_popcountll(mask); }
inline int lowest(Mask mask) { return __builtin_ctzll(mask); }

/// Calls body(position) for each set bit, lowest first.
template <class Body>
void for_bits(Mask mask, const Body& body) {
    for (; mask; mask &= mask - 1) body(lowest(mask));
}

/// Removes the lowest `Count` set bits and lists them. If there are fewer, the first repeats.
template <int Count>
std::array<int, Count> take_bits(Mask& mask) {
    std::array<int, Count> taken;
    const int first = lowest(mask);
    for (int i = 0; i < Count; ++i, mask &= mask - 1) taken[i] = mask ? lowest(mask) : first;
    return taken;
}

}  // namespace starfold::simd
