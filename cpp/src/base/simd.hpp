// Vectors as wide as the build's SIMD level. Arithmetic uses the compiler's own operators; the
// project's only intrinsics are here.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/cpu.hpp"
#include "base/masks.hpp"
#include "base/prefetch.hpp"

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/// A `for` that is unrolled, so that arrays of vectors indexed by it stay in registers.
#define STARFOLD_UNROLLED_FOR _Pragma("GCC unroll 16") for

namespace starfold::simd {

#if defined(__AVX512F__)
inline constexpr int bytes = 64, registers = 32;
#elif defined(__AVX2__)
inline constexpr int bytes = 32, registers = 16;
#elif defined(__aarch64__)
inline constexpr int bytes = 16, registers = 32;
#else
inline constexpr int bytes = 16, registers = 16;
#endif

template <class T, int Lanes>
struct VectorOf {
    typedef T type __attribute__((vector_size(Lanes * sizeof(T))));
};

template <class T>
inline constexpr int lanes = bytes / sizeof(T);
template <class T, int Lanes = lanes<T>>
using Vector = typename VectorOf<T, Lanes>::type;

using Floats = Vector<float>;
using Doubles = Vector<double>;
using Ints = Vector<std::int32_t>;

template <class V>
using Scalar = std::decay_t<decltype(std::declval<V>()[0])>;

/// `size` rounded up to whole vectors.
template <class T, class Size>
constexpr Size padded(Size size) {
    return (size + lanes<T> - 1) / lanes<T> * lanes<T>;
}

template <class T>
Vector<T> load(const T* source) {
    Vector<T> values;
    std::memcpy(&values, source, sizeof values);
    return values;
}

template <class T, class V>
void store(T* target, V values) {
    // Unlike memcpy, a typed store tells the compiler that pointers and sizes are left alone.
    typedef T Unaligned __attribute__((vector_size(sizeof(V)), aligned(sizeof(T))));
    *reinterpret_cast<Unaligned*>(target) = values;
}

/// Loads as many floats or doubles as Doubles has lanes.
template <class T>
Doubles load_widened(const T* source) {
    // GCC would widen each half apart.
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4) return _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(source));
#elif defined(__AVX2__)
    if constexpr (sizeof(T) == 4) return _mm256_cvtps_pd(_mm_loadu_ps(source));
#endif
    Vector<T, lanes<double>> values;
    std::memcpy(&values, source, sizeof values);
    return __builtin_convertvector(values, Doubles);
}

/// The same for only the first `count`, which is below that; the other lanes are zero.
template <class T>
Doubles load_first(const T* source, int count) {
#if defined(__AVX512F__)
    const __mmask8 mask = (1u << count) - 1;
    if constexpr (sizeof(T) == 8)
        return _mm512_maskz_loadu_pd(mask, source);
    else
        return _mm512_maskz_cvtps_pd(mask, _mm256_maskz_loadu_ps(mask, source));
#elif defined(__AVX2__)
    const __m128i mask = _mm_cmpgt_epi32(_mm_set1_epi32(count), _mm_setr_epi32(0, 1, 2, 3));
    if constexpr (sizeof(T) == 8)
        return _mm256_maskload_pd(source, _mm256_cvtepi32_epi64(mask));
    else
        return _mm256_cvtps_pd(_mm_maskload_ps(source, mask));
#else
    return Doubles{count ? source[0] : 0.0, 0.0};
#endif
}

/// Calls body(j, a's values from j on, b's) on whole vectors, the last one filled with zeros.
template <class T, class Body>
[[gnu::always_inline]] inline void for_vectors(const T* a, const double* b, std::int64_t size,
                                               const Body& body) {
    std::int64_t j = 0;
    for (; j + lanes<double> <= size; j += lanes<double>) body(j, load_widened(a + j), load(b + j));
    if (j < size) body(j, load_first(a + j, size - j), load_first(b + j, size - j));
}

/// Stores Doubles as floats or doubles.
template <class T>
void store_narrowed(T* target, Doubles values) {
    store(target, __builtin_convertvector(values, Vector<T, lanes<double>>));
}

inline void store_as_floats(float* target, Floats values) { store(target, values); }
inline void store_as_floats(float* target, Doubles values) { store_narrowed(target, values); }

template <class T>
Vector<T> broadcast(T value) {
    return value - Vector<T>{};
}

inline Ints lane_numbers() {
    Ints numbers{};
    for (int i = 0; i < lanes<float>; ++i) numbers[i] = i;
    return numbers;
}

/// table[places[i]] in each lane i.
inline Floats look_up(const float* table, const std::int32_t* places) {
    Floats values{};
    STARFOLD_UNROLLED_FOR (int i = 0; i < lanes<float>; ++i) values[i] = table[places[i]];
    return values;
}

// These four take scalars too.
template <class V>
V min(V a, V b) {
    return a < b ? a : b;
}
template <class V>
V max(V a, V b) {
    return a > b ? a : b;
}
template <class V>
V abs(V a) {
    return max(a, -a);
}
template <class V>
V median(V a, V b, V c) {
    return max(min(a, b), min(max(a, b), c));
}

template <class T, int Lanes = lanes<T>, class Combine>
T fold(Vector<T, Lanes> values, const Combine& combine) {
    if constexpr (Lanes == 2) {
        return combine(values[0], values[1]);
    } else {
        Vector<T, Lanes / 2> halves[2];
        std::memcpy(halves, &values, sizeof values);
        return fold<T, Lanes / 2>(combine(halves[0], halves[1]), combine);
    }
}

/// The sum of the lanes.
template <class V>
Scalar<V> sum(V values) {
    return fold<Scalar<V>>(values, [](auto a, auto b) { return a + b; });
}

// fma(a, b, c) is a * b + c, in one rounding where the CPU can. The build turns contraction off,
// so plain expressions round alike at every level.
// at_most and equal compare lane by lane.
#if defined(__AVX512F__)
inline Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
inline Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }
// GCC 12 warns of its own code for the unmasked square roots.
inline Floats sqrt(Floats a) { return _mm512_maskz_sqrt_ps(0xffff, a); }
inline Doubles sqrt(Doubles a) { return _mm512_maskz_sqrt_pd(0xff, a); }
inline Mask at_most(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
inline Mask at_most(Doubles a, Doubles b) { return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ); }
inline Mask at_most(Ints a, Ints b) { return _mm512_cmple_epi32_mask((__m512i)a, (__m512i)b); }
inline Mask equal(Ints a, Ints b) { return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b); }
#elif defined(__AVX2__)
inline Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
inline Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
inline Floats sqrt(Floats a) { return _mm256_sqrt_ps(a); }
inline Doubles sqrt(Doubles a) { return _mm256_sqrt_pd(a); }
inline Mask at_most(Floats a, Floats b) { return _mm256_movemask_ps((__m256)(a <= b)); }
inline Mask at_most(Doubles a, Doubles b) { return _mm256_movemask_pd((__m256d)(a <= b)); }
inline Mask at_most(Ints a, Ints b) { return _mm256_movemask_ps((__m256)(a <= b)); }
inline Mask equal(Ints a, Ints b) { return _mm256_movemask_ps((__m256)(a == b)); }
#elif defined(__SSE2__)
inline Floats fma(Floats a, Floats b, Floats c) { return a * b + c; }
inline Doubles fma(Doubles a, Doubles b, Doubles c) { return a * b + c; }
inline Floats sqrt(Floats a) { return _mm_sqrt_ps(a); }
inline Doubles sqrt(Doubles a) { return _mm_sqrt_pd(a); }
inline Mask at_most(Floats a, Floats b) { return _mm_movemask_ps((__m128)(a <= b)); }
inline Mask at_most(Doubles a, Doubles b) { return _mm_movemask_pd((__m128d)(a <= b)); }
inline Mask at_most(Ints a, Ints b) { return _mm_movemask_ps((__m128)(a <= b)); }
inline Mask equal(Ints a, Ints b) { return _mm_movemask_ps((__m128)(a == b)); }
#elif defined(__aarch64__)
inline Floats fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
inline Doubles fma(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }
inline Floats sqrt(Floats a) { return vsqrtq_f32(a); }
inline Doubles sqrt(Doubles a) { return vsqrtq_f64(a); }
inline Mask at_most(Floats a, Floats b) { return vaddvq_s32((a <= b) & Ints{1, 2, 4, 8}); }
inline Mask at_most(Doubles a, Doubles b) { return (a[0] <= b[0]) | (a[1] <= b[1]) << 1; }
inline Mask at_most(Ints a, Ints b) { return vaddvq_s32((a <= b) & Ints{1, 2, 4, 8}); }
inline Mask equal(Ints a, Ints b) { return vaddvq_s32((a == b) & Ints{1, 2, 4, 8}); }
#else
#error "starfold supports x86-64 and 64-bit Arm"
#endif

/// 1 / sqrt(a) for positive, finite, normal a, to a few units in the last place.
inline Doubles inverse_sqrt(Doubles a) {
#if defined(__AVX512F__)
    // With r right to 14 bits and e = 1 - a r^2, it is r (1 - e)^(-1/2): four terms of the series.
    const Doubles r = _mm512_maskz_rsqrt14_pd(0xff, a), e = fma(-(a * r), r, broadcast(1.0));
    return fma(r * e, fma(fma(e, broadcast(0.3125), broadcast(0.375)), e, broadcast(0.5)), r);
#else
    return 1 / sqrt(a);
#endif
}

/// Takes each lane as two 16-bit integers, and adds the products of a's with b's.
inline Ints multiply_pairs(Ints a, Ints b) {
#if defined(__AVX512F__)
    return (Ints)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
    return (Ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(__SSE2__)
    return (Ints)_mm_madd_epi16((__m128i)a, (__m128i)b);
#else
    const auto x = (int16x8_t)a, y = (int16x8_t)b;
    return vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#endif
}

/// Calls body(step), where step(sum, a, b) is sum + multiply_pairs(a, b). That is one instruction
/// on all CPUs with AVX-512 but the first, and gives the same integers.
template <class Body>
void with_pair_products(const Body& body) {
#if defined(__AVX512F__)
    if (cpu_has_vnni()) {
        return body([](Ints sum, Ints a, Ints b) {
            asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
            return sum;
        });
    }
#endif
    body([](Ints sum, Ints a, Ints b) { return sum + multiply_pairs(a, b); });
}

/// The bits of b that are set in `mask`, and those of a elsewhere.
inline Ints splice(Ints a, Ints b, std::int32_t mask) {
#if defined(__AVX512F__)
    return (Ints)_mm512_ternarylogic_epi32((__m512i)a, (__m512i)b, _mm512_set1_epi32(mask), 0xd8);
#else
    return (a & ~mask) | (b & mask);
#endif
}

/// Adds one to the lanes of `counts` in which `condition`, a vector comparison, holds.
template <class V>
V count_where(V condition, V counts) {
    if constexpr (bytes == 64) return condition ? counts + 1 : counts;
    return counts - condition;
}

#if defined(__AVX2__) && !defined(__AVX512F__)
/// For each 8-bit mask, the positions of its set bits, one a byte.
inline constexpr struct PackingTable {
    std::uint64_t positions[256] = {};
    constexpr PackingTable() {
        for (int mask = 0; mask < 256; ++mask) {
            for (int lane = 7; lane >= 0; --lane) {
                if (mask >> lane & 1) positions[mask] = positions[mask] << 8 | lane;
            }
        }
    }
} packing_table;
#endif

/// Stores the lanes chosen by the low bits of `mask` side by side. May write a whole vector.
template <class T>
void store_packed(T* target, Vector<T> values, Mask mask) {
    static_assert(sizeof(T) == 4);
#if defined(__AVX512F__)
    store(target, (Vector<T>)_mm512_maskz_compress_epi32(mask, (__m512i)values));
#elif defined(__AVX2__)
    const auto from = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(packing_table.positions[mask & 255]));
    store(target, (Vector<T>)_mm256_permutevar8x32_epi32((__m256i)values, from));
#else
    for (int lane = 0; lane < lanes<T>; ++lane) {
        *target = values[lane];
        target += mask >> lane & 1;
    }
#endif
}

/// Gathers test(i), the mask of the vector that starts at item i, over 64 items of type T.
template <class T, class Test>
Mask mask_of_64(const Test& test) {
    Mask mask = 0;
    for (int i = 0; i < 64; i += lanes<T>) mask |= test(i) << i;
    return mask;
}

/// Which of 64 integers equal `value`.
inline Mask matches_of_64(const std::int32_t* items, std::int32_t value) {
    return mask_of_64<std::int32_t>(
        [&](int i) { return equal(load(items + i), broadcast(value)); });
}

}  // namespace starfold::simd

namespace starfold {

inline constexpr int float_lanes = simd::lanes<float>, double_lanes = simd::lanes<double>;

}  // namespace starfold
