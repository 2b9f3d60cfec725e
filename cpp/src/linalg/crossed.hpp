// Products of the form a'b, in which both sides are read along their rows.
#pragma once

#include "linalg/products.hpp"

namespace starfold {

/// A row length that leaves room for a tile to overshoot, and spreads a column over all cache sets.
inline Index crossed_stride(Index columns) { return ((columns + 15) / 8 | 1) * 8; }

/// sums[i][v] = the sum, over t below `depth`, of a[t][i] times vector v of b's row t.
/// The start of each row of `ahead` is fetched meanwhile.
template <class T, int Height, int Vectors, class U>
[[gnu::always_inline]] inline void cross_tile(simd::Vector<T> (&sums)[Height][Vectors],
                                              Strided<T> a, Strided<T> b, Index depth,
                                              Strided<U> ahead) {
    STARFOLD_UNROLLED_FOR (int i = 0; i < Height; ++i) {
        STARFOLD_UNROLLED_FOR (int v = 0; v < Vectors; ++v) sums[i][v] = simd::Vector<T>{};
    }
    Index t = 0;
    do {
        __builtin_prefetch(ahead.row(t));
        simd::Vector<T> across[Vectors];
        STARFOLD_UNROLLED_FOR (int v = 0; v < Vectors; ++v) {
            across[v] = simd::load(b.row(t) + v * simd::lanes<T>);
        }
        STARFOLD_UNROLLED_FOR (int i = 0; i < Height; ++i) {
            const auto value = simd::broadcast(a.row(t)[i]);
            STARFOLD_UNROLLED_FOR (int v = 0; v < Vectors; ++v) {
                sums[i][v] = simd::fma(value, across[v], sums[i][v]);
            }
        }
    } while (++t < depth);
}

/// a'b, for `a` (depth x height) and `b` (depth x width), each with 7 more columns that can be
/// read. Calls sink(i, j, sums) with the vector that starts at column j of row i.
/// The same cells of `ahead` as of `a` are fetched meanwhile.
template <class U, class Sink>
void for_crossed(Strided<double> a, Index height, Strided<double> b, Index width, Index depth,
                 Part part, Strided<U> ahead, const Sink& sink) {
    constexpr int lanes = simd::lanes<double>;
    const auto strip = [&](auto rows, auto vectors, Index left, Index top, Index bottom) {
        constexpr int count = rows, across = vectors;
        for (; top < bottom; top += count) {
            simd::Doubles sums[count][across];
            cross_tile<double>(sums, {a.data + top, a.stride}, {b.data + left, b.stride}, depth,
                               Strided<U>{ahead.data + top, ahead.stride});
            STARFOLD_UNROLLED_FOR (int i = 0; i < count; ++i) {
                if (top + i >= height) break;
                STARFOLD_UNROLLED_FOR (int v = 0; v < across; ++v) {
                    sink(top + i, left + v * lanes, sums[i][v]);
                }
            }
        }
    };
    using std::integral_constant;
    const bool is_lower = part == Part::lower;
    // Near the end of a triangle, wide tiles would lie mostly above the diagonal.
    const Index wide = tile_vectors * lanes, spare = is_lower ? wide / 2 : 0;
    Index left = 0;
    for (; left + wide + spare <= width; left += wide) {
        strip(integral_constant<int, 6>{}, integral_constant<int, tile_vectors>{}, left,
              is_lower ? left : 0, height);
    }
    for (; left < width; left += lanes) {
        // Two vectors share each fetch from `a`, where the second is below the diagonal.
        const bool is_paired = lanes == 8 && left + lanes < width;
        const Index top = is_lower ? left : 0;
        const Index split = !is_paired ? height : is_lower ? std::min(top + 8, height) : 0;
        strip(integral_constant<int, 8>{}, integral_constant<int, 1>{}, left, top, split);
        if (!is_paired) continue;
        strip(integral_constant<int, 4>{}, integral_constant<int, 2>{}, left, split, height);
        left += lanes;
    }
}

template <class Sink>
void for_crossed(Strided<double> a, Index height, Strided<double> b, Index width, Index depth,
                 Part part, const Sink& sink) {
    for_crossed(a, height, b, width, depth, part, Strided<double>{a.data + 16, a.stride}, sink);
}

}  // namespace starfold
