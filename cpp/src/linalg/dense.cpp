#include "linalg/dense.hpp"

#include "base/instantiate.hpp"
#include "base/transpose.hpp"

namespace starfold {
namespace {

// A tile's rows of `a` stay in the first cache, and a packed block of `b` in the second.
constexpr Index block_depth = 256, block_bytes = 1536, tile_height = 6, turned_rows = 96;

template <class T>
constexpr Index strip_width = tile_vectors * simd::lanes<T>;

/// Copies `source` to rows that are `stride` apart, and fills their last vectors with zeros.
template <class T>
void pack(Slab<const T> source, T* target, Index stride) {
    constexpr int lanes = simd::lanes<T>;
    const Index whole = source.cols / lanes * lanes;
    Index top = 0;
    if (source.col_step == 1) {
        for (; top < source.rows; ++top) {
            for (Index j = 0; j < whole; j += lanes)
                simd::store(target + top * stride + j, simd::load(&source(top, j)));
        }
    } else if (source.row_step == 1) {
        top = source.rows / lanes * lanes;
        for (Index j = 0; j < whole; j += lanes) {
            for (Index t = 0; t < top; t += lanes) {
                simd::Vector<T> square[lanes];
                STARFOLD_UNROLLED_FOR (int i = 0; i < lanes; ++i) {
                    square[i] = simd::load(&source(t, j + i));
                }
                simd::transpose(square);
                STARFOLD_UNROLLED_FOR (int i = 0; i < lanes; ++i) {
                    simd::store(target + (t + i) * stride + j, square[i]);
                }
            }
        }
    }
    for (Index t = whole < source.cols ? 0 : top; t < source.rows; ++t) {
        if (whole < source.cols) simd::store(target + t * stride + whole, simd::Vector<T>{});
        for (Index j = t < top ? whole : 0; j < source.cols; ++j)
            target[t * stride + j] = source(t, j);
    }
}

template <class T, int Vectors>
void multiply_tile(Slab<T> target, Update update, Slab<const T> a, const T* strip) {
    constexpr int lanes = simd::lanes<T>;
    const T* starts[tile_height];
    simd::Vector<T> sums[tile_height][Vectors];
    STARFOLD_UNROLLED_FOR (int i = 0; i < tile_height; ++i) {
        const Index row = std::min<Index>(i, a.rows - 1);
        starts[i] = &a(row, 0);
        STARFOLD_UNROLLED_FOR (int v = 0; v < Vectors; ++v) {
            sums[i][v] = simd::Vector<T>{};
            __builtin_prefetch(target.data + row * target.row_step + v * lanes);
        }
    }
    sweep_tile(sums, starts, Strided<T>{strip, strip_width<T>}, a.cols, add_product, a.col_step);
    const auto updated = [update](const auto& before, auto sum) {
        return update == Update::assign ? sum : before() + (update == Update::add ? sum : -sum);
    };
    STARFOLD_UNROLLED_FOR (int i = 0; i < tile_height; ++i) {
        if (i >= a.rows) break;
        STARFOLD_UNROLLED_FOR (int v = 0; v < Vectors; ++v) {
            T* const cells = target.data + i * target.row_step + v * lanes;
            if (v + 1 < Vectors || target.cols == Vectors * lanes) {
                simd::store(cells, updated([&] { return simd::load(cells); }, sums[i][v]));
                continue;
            }
            T last[lanes];
            simd::store(last, sums[i][v]);
            for (Index j = 0; j < target.cols - v * lanes; ++j)
                cells[j] = updated([&] { return cells[j]; }, last[j]);
        }
    }
}

/// Row i needs only the columns below i + `reach`.
template <class T>
void multiply_block(Slab<T> target, Update update, Slab<const T> a, const T* strips, Index reach) {
    static constexpr decltype(&multiply_tile<T, 1>) kernels[] = {
        multiply_tile<T, 1>, multiply_tile<T, 2>, multiply_tile<T, std::min(3, tile_vectors)>,
        multiply_tile<T, tile_vectors>};
    for (Index top = 0; top < a.rows; top += tile_height) {
        const Index height = std::min(tile_height, a.rows - top);
        const Index end = std::min(target.cols, simd::padded<T>(top + height - 1 + reach));
        for (Index left = 0; left < end; left += strip_width<T>) {
            const Index width = std::min(strip_width<T>, end - left);
            kernels[(width - 1) / simd::lanes<T>](target.part(top, left, height, width), update,
                                                  a.some_rows(top, height), strips + left * a.cols);
        }
    }
}

template <class T>
void multiply_serially(Slab<T> target, Update update, Slab<const T> a, Slab<const T> b,
                       Index reach) {
    constexpr Index block_width = block_bytes / sizeof(T), strip = strip_width<T>;
    constexpr Index turned_stride = turned_rows + simd::lanes<T>;
    if (a.cols == 0 && update == Update::assign) {
        for (Index i = 0; i < target.rows; ++i) std::fill_n(&target(i, 0), target.cols, T{0});
    }
    thread_local Array<T> scratch(block_depth * (block_width + turned_stride));
    T *const strips = scratch.data(), *const turned = strips + block_depth * block_width;
    for (Index left = 0; left < target.cols; left += block_width) {
        const Index width = std::min(block_width, target.cols - left);
        for (Index first = 0; first < a.cols; first += block_depth) {
            const Index depth = std::min(block_depth, a.cols - first);
            for (Index j = 0; j < width; j += strip) {
                pack(b.part(first, left + j, depth, std::min(strip, width - j)), strips + j * depth,
                     strip);
            }
            const Update step = first > 0 && update == Update::assign ? Update::add : update;
            for (Index top = std::max<Index>(left + 1 - reach, 0); top < a.rows;
                 top += turned_rows) {
                auto rows = a.part(top, first, std::min(turned_rows, a.rows - top), depth);
                if (a.col_step > turned_stride) {  // Long strides would crowd a few cache sets.
                    pack(rows.transposed(), turned, turned_stride);
                    rows = {turned, rows.rows, depth, 1, turned_stride};
                }
                multiply_block(target.part(top, left, rows.rows, width), step, rows, strips,
                               top + reach - left);
            }
        }
    }
}

template <class T>
void multiply_in_blocks(Slab<T> target, Update update, Slab<const T> a, Slab<const T> b,
                        Index reach, Job& job) {
    // Tall blocks repay the packing of `b`, and small ones feed more threads.
    const Index cells = (1 << 21) / (a.cols + 1) + 1;
    const Index height = std::max<Index>(target.rows > 1000 ? 384 : 192,
                                         cells / (target.cols + 1) / tile_height * tile_height);
    const Index width = simd::padded<T>(
        std::max<Index>(block_bytes / sizeof(T), cells / (std::min(height, target.rows) + 1)));
    const Index down = (target.rows + height - 1) / height;
    job.run(down * ((target.cols + width - 1) / width), [&](Index block) {
        const Index top = block % down * height, left = block / down * width;
        const Index rows = std::min(height, target.rows - top);
        const Index cols = std::min({width, target.cols - left, top + rows - 1 + reach - left});
        if (cols <= 0) return;
        multiply_serially(target.part(top, left, rows, cols), update, a.some_rows(top, rows),
                          b.some_cols(left, cols), top + reach - left);
    });
}

Index reach_of(Part part, Index columns) { return part == Part::lower ? 1 : columns; }

}  // namespace

void copy_cells(Slab<double> target, Slab<const double> source) {
    const Index whole = source.cols / double_lanes * double_lanes;
    pack(source.some_cols(0, whole), target.data, target.row_step);
    for (Index i = 0; i < source.rows; ++i) {
        for (Index j = whole; j < source.cols; ++j) target(i, j) = source(i, j);
    }
}

void mirror_lower(Slab<double> matrix, Job& job) {
    constexpr Index side = 32;
    job.for_blocks(matrix.rows, side * grain_for(side * matrix.rows / 4),
                   [&](Index begin, Index end) {
                       for (Index top = begin; top < end; top += side) {
                           const Index bottom = std::min(end, top + side), height = bottom - top;
                           for (Index i = top; i < bottom; ++i) {
                               for (Index j = i + 1; j < bottom; ++j) matrix(i, j) = matrix(j, i);
                           }
                           if (const Index rest = matrix.rows - bottom) {
                               copy_cells(matrix.part(top, bottom, height, rest),
                                          matrix.part(bottom, top, rest, height).transposed());
                           }
                       }
                   });
}

#define DEFINE(T)                                                                               \
    void multiply(Slab<T> target, Update update, Slab<const T> a, Slab<const T> b, Part part) { \
        multiply_serially(target, update, a, b, reach_of(part, target.cols));                   \
    }                                                                                           \
    void multiply(Slab<T> target, Update update, Slab<const T> a, Slab<const T> b, Job& job,    \
                  Part part) {                                                                  \
        multiply_in_blocks(target, update, a, b, reach_of(part, target.cols), job);             \
    }
STARFOLD_FOR_EACH_PRECISION(DEFINE)

}  // namespace starfold
