// Coordinates as 16-bit integers, whose products take half the time and memory of a float's.
//
// The axes are taken in *runs*. A point's part in a run is scaled to a fixed length and rounded,
// so a product over the run fits 32 bits, and its error does not grow with the number of axes.
#pragma once

#include <cmath>

#include "base/simd.hpp"

namespace starfold::codes {

inline constexpr int least_dims = 24;  // With fewer, encoding the queries costs more than it saves.
inline constexpr int run = 128;
inline constexpr float length = 32700;

inline int run_count(int dims) { return (dims + run - 1) / run; }
inline int pair_count(int dims) { return (dims + 1) / 2; }

/// The share of |q|^2 + |x|^2 by which rounding can move 2 q.x. Each of the two is off by up to a
/// half on every axis; what the floats around the codes add is counted generously.
inline double error(int dims) {
    const int axes = std::min(dims, run);
    return 1.01 * std::sqrt(axes) / length + (2 * (axes + run_count(dims)) + 48) * 0x1p-24;
}

/// Of one point a lane, in one run.
struct Encoded {
    simd::Floats squares;  ///< The square length.
    simd::Floats steps;    ///< What a code of 1 stands for.
};

/// Writes the codes of value(axis), for up to `run` axes, two to a lane, every `stride` places.
template <class Value>
Encoded encode(const Value& value, int axes, std::int32_t* pairs, int stride) {
    using simd::Floats, simd::Ints;
    Floats parts[4] = {};
    int axis = 0;
    for (; axis + 4 <= axes; axis += 4) {
        STARFOLD_UNROLLED_FOR (int i = 0; i < 4; ++i) {
            const Floats x = value(axis + i);
            parts[i] = simd::fma(x, x, parts[i]);
        }
    }
    for (; axis < axes; ++axis) parts[0] += value(axis) * value(axis);
    const Floats squares = (parts[0] + parts[1]) + (parts[2] + parts[3]);
    const Floats norms = simd::sqrt(squares + 0x1p-100f), scales = length / norms;

    // Adding 1.5 * 2^23 rounds to an integer, and leaves that in the low bits.
    using Bits = simd::Vector<std::uint32_t>;
    const auto code = [&](int i) {
        return (Bits)simd::fma(value(i), scales, simd::broadcast(0x1.8p23f));
    };
    for (axis = 0; axis + 1 < axes; axis += 2, pairs += stride) {
        simd::store(pairs, simd::splice((Ints)code(axis), (Ints)(code(axis + 1) << 16), ~0xffff));
    }
    if (axis < axes) simd::store(pairs, (Ints)code(axis) & 0xffff);
    return {squares, norms * (1 / length)};
}

}  // namespace starfold::codes
