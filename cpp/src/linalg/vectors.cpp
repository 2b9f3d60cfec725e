#include "linalg/vectors.hpp"

namespace starfold {
namespace {

using simd::Doubles;

constexpr int height = 4;

/// Tiles that overhang repeat the last row.
template <int Few, class T>
void dot_tile(Slab<double> dots, Slab<const double> few, Slab<const T> many, Index first,
              Index top) {
    const T* rows[height];
    const double* vectors[Few];
    for (int i = 0; i < height; ++i) rows[i] = &many(std::min(top + i, many.rows - 1), 0);
    for (int v = 0; v < Few; ++v) vectors[v] = &few(std::min(first + v, few.rows - 1), 0);
    Doubles sums[Few][height] = {};
    const auto add = [&](const auto& load) {
        Doubles x[height];
        STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) x[i] = load(rows[i]);
        STARFOLD_UNROLLED_FOR (int v = 0; v < Few; ++v) {
            const Doubles y = load(vectors[v]);
            STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                sums[v][i] = simd::fma(x[i], y, sums[v][i]);
            }
        }
    };
    Index j = 0;
    for (; j + double_lanes <= few.cols; j += double_lanes)
        add([j](auto* row) { return simd::load_widened(row + j); });
    if (j < few.cols) add([&](auto* row) { return simd::load_first(row + j, few.cols - j); });
    STARFOLD_UNROLLED_FOR (int v = 0; v < Few; ++v) {
        STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
            if (first + v < few.rows && top + i < many.rows)
                dots(first + v, top + i) += simd::sum(sums[v][i]);
        }
    }
}

template <class T>
void dot_tiles(Slab<double> dots, Slab<const double> few, Slab<const T> many) {
    constexpr int most = simd::registers / 8;
    for (Index top = 0; top < many.rows; top += height) {
        Index first = 0;
        for (; first + 2 < few.rows; first += most) dot_tile<most>(dots, few, many, first, top);
        if (first < few.rows) dot_tile<2>(dots, few, many, first, top);
    }
}

template <int Few>
void subtract_tile(Slab<double> few, Slab<const double> factors, Slab<const double> many,
                   Index first, Index top) {
    const double* rows[height];
    double* vectors[Few];
    Doubles weights[Few][height];
    for (int v = 0; v < Few; ++v) vectors[v] = &few(first + v, 0);
    STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
        rows[i] = &many(std::min(top + i, many.rows - 1), 0);
        STARFOLD_UNROLLED_FOR (int v = 0; v < Few; ++v) {
            weights[v][i] = simd::broadcast(top + i < many.rows ? -factors(first + v, top + i) : 0);
        }
    }
    Index j = 0;
    for (; j + double_lanes <= few.cols; j += double_lanes) {
        Doubles x[height];
        STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) x[i] = simd::load(rows[i] + j);
        STARFOLD_UNROLLED_FOR (int v = 0; v < Few; ++v) {
            Doubles sum = simd::load(vectors[v] + j);
            STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                sum = simd::fma(weights[v][i], x[i], sum);
            }
            simd::store(vectors[v] + j, sum);
        }
    }
    for (; j < few.cols; ++j) {
        for (int v = 0; v < Few; ++v) {
            for (int i = 0; i < height; ++i) vectors[v][j] += weights[v][i][0] * rows[i][j];
        }
    }
}

}  // namespace

void add_dots(Slab<double> dots, Slab<const double> few, Slab<const double> many) {
    dot_tiles(dots, few, many);
}

void add_dots(Slab<double> dots, Slab<const double> few, Slab<const float> many) {
    dot_tiles(dots, few, many);
}

void subtract_rows(Slab<double> few, Slab<const double> factors, Slab<const double> many) {
    for (Index top = 0; top < many.rows; top += height) {
        Index first = 0;
        for (; first + 1 < few.rows; first += 2) subtract_tile<2>(few, factors, many, first, top);
        if (first < few.rows) subtract_tile<1>(few, factors, many, first, top);
    }
}

}  // namespace starfold
