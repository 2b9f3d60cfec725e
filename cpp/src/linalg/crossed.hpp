// Products of the form a'b, in which both sides are read along their rows.
#pragma once

#include "linalg/products.hpp"

namespace starfold {

/// A row length that leaves room for a tile to overshoot, and spreads a column over all cache sets.
inline Index crossed_stride(Index columns) { return ((columns + 15) / 8 | 1) * 8; }

/// sums[i][v] = the sum, over t below `depth`, of a[t][i] times vector v of b's row t.
/// What lies `ahead` values on in `a` is fetched meanwhile.
template <class T, int Height, int Vectors>
[[gnu::always_inline]] inline void cross_tile(simd::Vector<T> (&sums)[Height][Vectors],
                                              Strided<T> a, Strided<T> b, Index depth,
                                              Index ahead) {
    STARFOLD_UNROLLED_FOR (int i = 0; i < Height; ++i) {
        STARFOLD_UNROLLED_FOR (int v = 0; v < Vectors; ++v) sums[i][v] = simd::Vector<T>{};
    }
    Index t = 0;
    do {
        __builtin_prefetch(a.row(t) + ahead);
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
template <class Sink>
void for_crossed(Strided<double> a, Index height, Strided<double> b, Index width, Index depth,
                 Part part, const Sink& sink) {
    constexpr int lanes = simd::lanes<double>;
    const auto strip = [&](auto rows, auto vectors, Index left) {
        constexpr int count = rows, across = vectors;
        for (Index top = part == Part::lower ? left : 0; top < height; top += count) {
            simd::Doubles sums[count][across];
            cross_tile<double>(sums, {a.data + top, a.stride}, {b.data + left, b.stride}, depth,
                               16);
            STARFOLD_UNROLLED_FOR (int i = 0; i < count; ++i) {
                if (top + i >= height) break;
                STARFOLD_UNROLLED_FOR (int v = 0; v < across; ++v) {
                    sink(top + i, left + v * lanes, sums[i][v]);
                }
            }
        }
    };
    using std::integral_constant;
    // Near the end of a triangle, wide tiles would lie mostly above the diagonal.
    const Index wide = tile_vectors * lanes, spare = part == Part::lower ? wide / 2 : 0;
    Index left = 0;
    for (; left + wide + spare <= width; left += wide) {
        strip(integral_constant<int, 6>{}, integral_constant<int, tile_vectors>{}, left);
    }
    for (; left < width; left += lanes) {
        strip(integral_constant<int, 8>{}, integral_constant<int, 1>{}, left);
    }
}

}  // namespace starfold
