#pragma once

#include <functional>

#include "base/simd.hpp"

namespace starfold {

/// A value for each of several vectors of rows. Working on them in step hides the latency of the
/// long chains in a factorisation, and the cost of its short loops.
struct Bundle {
    static constexpr int vectors = 4, lanes = simd::lanes<double>, rows = vectors * lanes;

    Bundle() = default;
    Bundle(double value) {
        STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) parts[v] = simd::broadcast(value);
    }

    static Bundle load(const double* source) {
        Bundle result;
        STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v)
            result.parts[v] = simd::load(source + v * lanes);
        return result;
    }

    void store(double* target) const {
        STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v)
            simd::store(target + v * lanes, parts[v]);
    }

    double operator[](int row) const { return parts[row / lanes][row % lanes]; }

    /// The vectors added together.
    simd::Doubles folded() const { return (parts[0] + parts[1]) + (parts[2] + parts[3]); }

    /// For values that are not negative.
    bool all_zero() const {
        return simd::at_most(folded(), simd::Doubles{}) == simd::first_bits(lanes);
    }

    simd::Doubles parts[vectors];
};

/// Applies a function of vectors to bundles.
template <class Function, class... Bundles>
[[gnu::always_inline]] inline Bundle each(const Function& function, const Bundles&... bundles) {
    Bundle result;
    STARFOLD_UNROLLED_FOR (int v = 0; v < Bundle::vectors; ++v)
        result.parts[v] = function(bundles.parts[v]...);
    return result;
}

inline Bundle operator+(const Bundle& a, const Bundle& b) { return each(std::plus{}, a, b); }
inline Bundle operator-(const Bundle& a, const Bundle& b) { return each(std::minus{}, a, b); }
inline Bundle operator*(const Bundle& a, const Bundle& b) { return each(std::multiplies{}, a, b); }
inline Bundle operator/(const Bundle& a, const Bundle& b) { return each(std::divides{}, a, b); }
inline Bundle operator-(const Bundle& a) { return each(std::negate{}, a); }

inline Bundle fma(const Bundle& a, const Bundle& b, const Bundle& c) {
    return each([](auto x, auto y, auto z) { return simd::fma(x, y, z); }, a, b, c);
}

/// `a` where `test` is positive, and `b` elsewhere.
inline Bundle where_positive(const Bundle& test, const Bundle& a, const Bundle& b) {
    return each([](auto t, auto x, auto y) { return t > 0 ? x : y; }, test, a, b);
}

}  // namespace starfold
