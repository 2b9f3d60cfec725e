#include "centers/coder.hpp"

#include <cmath>

namespace starfold {

using simd::Floats, simd::Ints;

Coding Coder::encode(const float* point, std::int32_t* code) const {
    const float square = sum_over_axes(point, point, stride(), add_product);
    if (!(square < 1e35f)) {
        std::fill_n(code, pairs_, 0);
        return {NAN, NAN, NAN};
    }
    const float length = std::max(std::sqrt(square), 1e-15f), factor = resolution / length;
    constexpr float rounder = 0x1.8p23f;  // Adding it leaves the nearest integer in the low bits.
    Floats misses{};
    const auto round = [&](Index j) {
        const Floats exact = simd::load(point + j) * factor, shifted = exact + rounder;
        const Floats miss = exact - (shifted - rounder);
        misses = simd::fma(miss, miss, misses);
        return (simd::Vector<std::uint32_t>)shifted;
    };
    for (Index j = 0; j < stride(); j += 2 * float_lanes) {
        simd::store(code + j / 2, (Ints)((round(j) & 0xffff) | round(j + float_lanes) << 16));
    }
    // Two errors e and f move a product by e + f + e f, and neither exceeds 0.016.
    return {square, length, 1.03f * std::sqrt(simd::sum(misses)) / resolution + 0x1p-21f};
}

}  // namespace starfold
