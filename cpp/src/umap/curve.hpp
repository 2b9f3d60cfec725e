// The forces between two points of a map, whose similarity is q = 1 / (1 + a d^2b).
#pragma once

#include <cmath>

#include "base/exp_log.hpp"
#include "starfold/umap.hpp"

namespace starfold {

/// Throws unless a and b are in the range that float32 forces can take.
void require_valid(UmapCurve curve);

/// Each force is a factor times the difference of the two positions, and is given d^2.
class CurveForces {
public:
    using Floats = simd::Floats;

    explicit CurveForces(UmapCurve curve) : log2_a_(std::log2(curve.a)), b_(curve.b) {}

    /// 1 / q - 1 = a d^2b, to 1 part in 3,000 for b up to 2. That is far below the noise of the
    /// descent, and takes under half the time of simd::exp and simd::log.
    Floats odds(Floats square) const {
        using simd::broadcast, simd::Ints;
        using F = simd::Format<Floats>;
        constexpr float log_series[] = {1.4386803f, -0.6777840f, 0.3218549f, -0.0827512f};
        constexpr float exp_series[] = {0.9999281f, 0.6932610f, 0.2426111f, 0.0551717f};
        const auto cubic = [](Floats x, const float* terms) {
            return simd::polynomial<4>(x, [&](int i) { return terms[i]; });
        };
        const Ints bits = (Ints)square, one = (Ints)broadcast(1.0f);
        const Floats fraction = (Floats)simd::splice(one, bits, (1 << F::fraction_bits) - 1) - 1;
        const Floats whole = __builtin_convertvector((bits - one) >> F::fraction_bits, Floats);
        const Floats log = simd::fma(fraction, cubic(fraction, log_series), whole);
        const Floats power = clamp(simd::fma(log, broadcast(b_), broadcast(log2_a_)), 40);
        const Floats rounded = power + F::rounder;
        const Floats rest = cubic(power - (rounded - F::rounder), exp_series);
        return (Floats)((F::Bits)rest + ((F::Bits)rounded << F::fraction_bits));
    }

    /// From the loss -log q of a pair of neighbours.
    Floats pull(Floats square) const {
        const Floats apart = square + 1e-12f, ratio = odds(apart);
        return 2 * b_ * ratio / simd::fma(apart, ratio, apart);
    }

    /// From the loss -strength log(1 - q) of any pair, softened where they touch.
    Floats push(Floats square, float strength) const {
        const Floats apart = square + 1e-3f;
        return 2 * b_ * strength / simd::fma(apart, odds(square), apart);
    }

    static Floats clamp(Floats values, float limit) {
        return simd::max(simd::min(values, simd::broadcast(limit)), simd::broadcast(-limit));
    }

private:
    float log2_a_, b_;
};

}  // namespace starfold
