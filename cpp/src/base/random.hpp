#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "starfold/array.hpp"

namespace starfold {

/// Random numbers as a function of a seed and an item's number, so that neither the threads nor
/// the order of the draws can change them. It is SplitMix64 (Steele et al. 2014), read at any
/// place.
class Random {
public:
    explicit Random(std::uint64_t seed) : key_(mix(seed)) {}

    /// An independent family of draws: one for each restart or step, say.
    Random stream(std::uint64_t number) const { return Random(~bits(number)); }

    std::uint64_t bits(std::uint64_t item) const { return mix(key_ + (item + 1) * golden_ratio); }

    /// Strictly between 0 and 1.
    double uniform(std::uint64_t item) const { return ((bits(item) >> 12) + 0.5) * 0x1p-52; }

    Index below(Index count, std::uint64_t item) const {
        return std::min(static_cast<Index>(uniform(item) * count), count - 1);
    }

    /// Box and Muller's transform of the items 2i and 2i + 1.
    double normal(std::uint64_t item) const {
        constexpr double two_pi = 6.283185307179586;
        return std::sqrt(-2 * std::log(uniform(2 * item))) *
               std::cos(two_pi * uniform(2 * item + 1));
    }

private:
    static constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

    static std::uint64_t mix(std::uint64_t z) {
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return z ^ z >> 31;
    }

    std::uint64_t key_;
};

}  // namespace starfold
