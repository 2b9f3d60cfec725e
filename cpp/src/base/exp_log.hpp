// exp and log of Floats or Doubles, to a few units in the last place.
#pragma once

#include <limits>

#include "base/simd.hpp"

namespace starfold::simd {

/// The layout of a vector of floating-point numbers.
template <class V>
struct Format {
    using T = Scalar<V>;
    using Bits = Vector<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
    static constexpr bool single = sizeof(T) == 4;
    static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
    static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
    /// Adding it rounds to an integer, which is left in the lowest bits.
    static constexpr T rounder = single ? 0x1.8p23 : 0x1.8p52;
    /// ln 2 in two parts, of which the first times an exponent is exact.
    static constexpr T ln2_high = 0x1.62e4p-1, ln2_low = 1.4286068203094173e-6;
};

/// The sum of coefficient(i) x^i for i below the even number `Terms`. Its odd and even terms are
/// summed side by side, which halves the wait on each multiplication.
template <int Terms, class V, class Coefficient>
[[gnu::always_inline]] inline V polynomial(V x, const Coefficient& coefficient) {
    const auto term = [&](int i) { return broadcast<Scalar<V>>(coefficient(i)); };
    const V square = x * x;
    V even = term(Terms - 2), odd = term(Terms - 1);
    STARFOLD_UNROLLED_FOR (int i = Terms - 4; i >= 0; i -= 2) {
        even = fma(even, square, term(i));
        odd = fma(odd, square, term(i + 1));
    }
    return fma(odd, x, even);
}

/// e^x, for x up to 88 (floats) or 709 (doubles). Results near or below the smallest normal number
/// are exactly zero, as subnormal ones would slow all that follows.
template <class V>
[[gnu::always_inline]] inline V exp(V x) {
    using F = Format<V>;
    using T = typename F::T;
    constexpr int degree = F::single ? 7 : 13;
    constexpr auto taylor = [] {
        std::array<double, degree + 1> terms{1};
        for (int i = 1; i <= degree; ++i) terms[i] = terms[i - 1] / i;
        return terms;
    }();
    const V lowest = broadcast<T>(F::single ? -86 : -707), clamped = max(lowest, x);
    // x = n ln 2 + r, with |r| at most ln 2 / 2.
    const V shifted = fma(clamped, broadcast<T>(1.4426950408889634), broadcast(F::rounder));
    const V n = shifted - F::rounder;
    const V r = fma(n, broadcast(-F::ln2_low), fma(n, broadcast(-F::ln2_high), clamped));
    const V series = polynomial<degree + 1>(r, [&](int i) { return taylor[i]; });
    const auto power = ((typename F::Bits)shifted + F::bias) << F::fraction_bits;
    return x < lowest ? V{} : series * (V)power;
}

/// ln x, for positive, finite, normal x. Zero gives about the logarithm of the smallest such.
template <class V>
[[gnu::always_inline]] inline V log(V x) {
    using F = Format<V>;
    using T = typename F::T;
    using Bits = typename F::Bits;
    // x = 2^n m, with m from sqrt(1/2) to sqrt(2).
    const Bits one = (Bits)broadcast<T>(1), root = (Bits)broadcast<T>(0.7071067811865476);
    const Bits biased = ((Bits)x + (one - root)) >> F::fraction_bits;
    const V m = (V)((Bits)x + one - (biased << F::fraction_bits));
    const V n = (V)(biased + (Bits)broadcast(F::rounder)) - (F::rounder + F::bias);
    // ln m = 2 artanh s = 2 (s + s^3 / 3 + ...).
    const V s = (m - 1) / (m + 1), square = s * s;
    constexpr int terms = F::single ? 6 : 10;
    const V series = polynomial<terms>(square, [](int i) { return 2.0 / (2 * i + 1); });
    return fma(n, broadcast(F::ln2_high), fma(series, s, n * F::ln2_low));
}

}  // namespace starfold::simd
