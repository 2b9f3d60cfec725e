// The register tile under every matrix product and table of distances. It packs nothing, so it
// stays fast when one side is a handful of centres or columns.
#pragma once

#include "base/pin.hpp"
#include "base/simd.hpp"
#include "starfold/array.hpp"

namespace starfold {

/// A row-major matrix whose rows are `stride` values apart.
template <class T>
struct Strided {
    const T* data;
    Index stride;

    const T* row(Index i) const { return data + i * stride; }
};

/// The cells of a product that are wanted.
enum class Part { whole, lower };

/// The usual steps of a sum over pairs.
inline constexpr auto add_product = [](auto sum, auto a, auto b) { return simd::fma(a, b, sum); };
inline constexpr auto add_square_difference = [](auto sum, auto a, auto b) {
    return simd::fma(a - b, a - b, sum);
};

/// Vectors across a tile: as many as leave registers for six rows of sums.
inline constexpr int tile_vectors = simd::registers / 8;

/// sums[i][v] = step(sums[i][v], a[i][t * pitch], vector v of b's row t), for t below `depth`.
template <class T, int Height, int Vectors, class Step>
[[gnu::always_inline]] inline void sweep_tile(simd::Vector<T> (&sums)[Height][Vectors],
                                              const T* const (&a)[Height], Strided<T> b,
                                              Index depth, const Step& step, Index pitch = 1) {
    Index t = 0;
    do {
        simd::Vector<T> across[Vectors];
        STARFOLD_UNROLLED_FOR (int v = 0; v < Vectors; ++v) {
            across[v] = simd::load(b.row(t) + v * simd::lanes<T>);
        }
        STARFOLD_UNROLLED_FOR (int i = 0; i < Height; ++i) {
            const auto value = simd::broadcast(a[i][t * pitch]);
            STARFOLD_UNROLLED_FOR (int v = 0; v < Vectors; ++v) {
                sums[i][v] = step(sums[i][v], value, across[v]);
            }
        }
    } while (++t < depth);
}

/// The product of `a` (height x depth) and `b` (depth x width), with `step` as the multiply-add.
/// Calls sink(i, j, sums) with the vector that starts at column j of row i. b's rows must hold
/// whole vectors. Each sum runs over the depth in order, so no other row or column affects it.
/// The cells of a's rows are `pitch` apart, so it may be a transpose.
template <class T, class Step, class Sink>
void for_products(Strided<T> a, Index height, Strided<T> b, Index width, Index depth,
                  const Step& step, const Sink& sink, Index pitch = 1) {
    constexpr int lanes = simd::lanes<T>;
    const auto tile = [&](auto rows, auto vectors, Index top, Index left) {
        constexpr int count = rows, across = vectors;
        const T* starts[count];
        simd::Vector<T> sums[count][across];
        STARFOLD_UNROLLED_FOR (int i = 0; i < count; ++i) {
            starts[i] = a.row(std::min(top + i, height - 1));
            STARFOLD_UNROLLED_FOR (int v = 0; v < across; ++v) sums[i][v] = simd::Vector<T>{};
        }
        sweep_tile(sums, starts, Strided<T>{b.data + left, b.stride}, depth, step, pitch);
        STARFOLD_UNROLLED_FOR (int i = 0; i < count && std::is_integral_v<T>; ++i) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < across; ++v)
                sums[i][v] = simd::pinned(sums[i][v]);
        }
        STARFOLD_UNROLLED_FOR (int i = 0; i < count; ++i) {
            if (top + i >= height) break;
            STARFOLD_UNROLLED_FOR (int v = 0; v < across; ++v) {
                sink(top + i, left + v * lanes, sums[i][v]);
            }
        }
    };
    using std::integral_constant;
    // Inlined side by side, the strips would spill their row pointers.
    const auto strip = [&](auto tall, auto vectors, Index left) __attribute__((noinline)) {
        Index top = 0;
        for (; top + 4 < height; top += tall) tile(tall, vectors, top, left);
        for (; top < height; top += 2) tile(integral_constant<int, 2>{}, vectors, top, left);
        return vectors * lanes;
    };
    constexpr integral_constant<int, tile_vectors> wide;
    constexpr integral_constant<int, 8> eight;
    Index left = 0;
    while (left + (wide - 1) * lanes < width)
        left += strip(integral_constant<int, 6>{}, wide, left);
    if constexpr (wide > 2) {
        if (left + lanes < width) left += strip(eight, integral_constant<int, 2>{}, left);
    }
    if (left < width) strip(eight, integral_constant<int, 1>{}, left);
}

}  // namespace starfold
