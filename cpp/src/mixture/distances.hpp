// Squared Mahalanobis distances of a panel's rows. Each lane works on one row.
#pragma once

#include "linalg/crossed.hpp"
#include "linalg/panel.hpp"

namespace starfold {

/// A *tiled* factor holds this many of its columns at a time, row by row down to the diagonal.
/// Columns of zeros in front make up the first tile, where they cost least.
inline constexpr int tile_height = 6;

inline Index first_tile_end(Index dims) { return (dims - 1) % tile_height + 1; }

inline Index tiled_size(Index dims) {
    return (first_tile_end(dims) + dims) * ((dims - 1) / tile_height + 1) * tile_height / 2;
}

template <class W>
void tile_factor(const double* factor, Index dims, double unit, W* tiled, Job& job) {
    job.for_each((dims - 1) / tile_height + 1, grain_for(dims), [&](Index tile) {
        const Index end = first_tile_end(dims) + tile * tile_height;
        W* next = tiled + tiled_size(end) - end * tile_height;
        for (Index t = 0; t < end; ++t) {
            for (Index j = end - tile_height; j < end; ++j) {
                *next++ = j < t ? 0 : factor[t * dims + j] * unit;
            }
        }
    });
}

/// Multiplies the rows by a tiled factor. Calls sink(end, i, tile) with the columns before `end`
/// of the rows from i on.
template <class W, class Sink>
void for_whitened(const W* tiled, Index dims, const W* panel, const Sink& sink) {
    for (Index end = first_tile_end(dims); end <= dims; end += tile_height) {
        for (int i = 0; i < panel_rows; i += tile_vectors * simd::lanes<W>) {
            simd::Vector<W> tile[tile_height][tile_vectors];
            cross_tile<W>(tile, {tiled, tile_height}, {panel + i, panel_rows}, end,
                          Strided<W>{tiled + 1024, tile_height});
            sink(end, i, tile);
        }
        tiled += end * tile_height;
    }
}

/// The whole product, as a panel within `scratch`, which has `tile_height` more columns.
template <class W>
const W* whitened(const W* tiled, Index dims, const W* panel, W* scratch) {
    for_whitened(tiled, dims, panel, [&](Index end, int i, const auto& tile) {
        STARFOLD_UNROLLED_FOR (int j = 0; j < tile_height; ++j) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < tile_vectors; ++v) {
                simd::store(scratch + (end + j) * panel_rows + i + v * simd::lanes<W>, tile[j][v]);
            }
        }
    });
    return scratch + tile_height * panel_rows;
}

/// From one component, whose factor is tiled unless `Dims` is fixed.
template <int Dims, class W>
void full_distances(std::integral_constant<int, Dims>, Index dims, const W* __restrict panel,
                    const W* __restrict mean, const W* __restrict factor, W* __restrict scratch,
                    W* __restrict target) {
    using V = simd::Vector<W>;
    constexpr int lanes = simd::lanes<W>;
    if constexpr (Dims > 0) {
        for (int i = 0; i < panel_rows; i += lanes) {
            V offsets[Dims], squares{};
            STARFOLD_UNROLLED_FOR (int j = 0; j < Dims; ++j) {
                offsets[j] = simd::load(panel + j * panel_rows + i) - mean[j];
                V white = offsets[0] * factor[j];
                STARFOLD_UNROLLED_FOR (int t = 1; t <= j; ++t) {
                    white = simd::fma(offsets[t], simd::broadcast(factor[t * Dims + j]), white);
                }
                squares = simd::fma(white, white, squares);
            }
            simd::store(target + i, squares);
        }
    } else {
        for (Index j = 0; j < dims; ++j) {
            STARFOLD_UNROLLED_FOR (int i = 0; i < panel_rows; i += lanes) {
                const Index at = j * panel_rows + i;
                simd::store(scratch + at, simd::load(panel + at) - mean[j]);
            }
        }
        std::fill_n(target, panel_rows, 0);
        for_whitened(factor, dims, scratch, [&](Index, int i, const auto& tile) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < tile_vectors; ++v) {
                V sum = simd::load(target + i + v * lanes);
                STARFOLD_UNROLLED_FOR (int j = 0; j < tile_height; ++j) {
                    sum = simd::fma(tile[j][v], tile[j][v], sum);
                }
                simd::store(target + i + v * lanes, sum);
            }
        });
    }
}

/// From all components, a column of `table` each. Inlined, its sums would not stay in registers.
template <class W>
[[gnu::noinline]] void euclidean_distances(const W* panel, Index dims, const W* means,
                                           Index components, W* table) {
    for_products<W>(
        {means, dims}, components, {panel, panel_rows}, panel_rows, dims, add_square_difference,
        [=](Index c, Index i, auto squares) { simd::store(table + c * panel_rows + i, squares); });
}

template <class W>
void diagonal_distances(const W* panel, Index dims, const W* means, const W* factors,
                        Index components, W* table) {
    constexpr int lanes = simd::lanes<W>;
    const auto group = [&](auto size, Index first, int i) {
        constexpr int count = size;
        simd::Vector<W> squares[count][tile_vectors];
        STARFOLD_UNROLLED_FOR (int n = 0; n < count * tile_vectors; ++n) {
            squares[n / tile_vectors][n % tile_vectors] = simd::Vector<W>{};
        }
        Index j = 0;
        do {
            STARFOLD_UNROLLED_FOR (int n = 0; n < count * tile_vectors; ++n) {
                const int c = n / tile_vectors, v = n % tile_vectors;
                const Index at = (first + c) * dims + j;
                const auto values = simd::load(panel + j * panel_rows + i + v * lanes);
                const auto white = (values - means[at]) * factors[at];
                squares[c][v] = simd::fma(white, white, squares[c][v]);
            }
        } while (++j < dims);
        STARFOLD_UNROLLED_FOR (int n = 0; n < count * tile_vectors; ++n) {
            const int c = n / tile_vectors, v = n % tile_vectors;
            simd::store(table + (first + c) * panel_rows + i + v * lanes, squares[c][v]);
        }
    };
    for (int i = 0; i < panel_rows; i += tile_vectors * lanes) {
        Index c = 0;
        for (; c + 4 <= components; c += 4) group(std::integral_constant<int, 4>{}, c, i);
        for (; c < components; ++c) group(std::integral_constant<int, 1>{}, c, i);
    }
}

}  // namespace starfold
