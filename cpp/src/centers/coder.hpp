// Points as 16-bit integers, whose products are twice as quick as those of floats.
#pragma once

#include "base/pin.hpp"
#include "linalg/products.hpp"

namespace starfold {

/// The sum of step(sums, a's vector, b's) over two points that are padded to whole vectors.
template <class T, class Step>
T sum_over_axes(const T* a, const T* b, Index size, const Step& step) {
    simd::Vector<T> sums[4] = {};
    Index j = 0;
    for (; j + 4 * float_lanes <= size; j += 4 * float_lanes) {
        STARFOLD_UNROLLED_FOR (int v = 0; v < 4; ++v) {
            sums[v] = step(sums[v], simd::load(a + j + v * float_lanes),
                           simd::load(b + j + v * float_lanes));
        }
    }
    STARFOLD_UNROLLED_FOR (int v = 0; v < 4; ++v) sums[v] = simd::pinned(sums[v]);
    for (; j < size; j += float_lanes)
        sums[0] = step(sums[0], simd::load(a + j), simd::load(b + j));
    return simd::sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/// A point is near length / resolution times its code; within `error` times its length.
/// For a point that is too far out for float32, all three are NaN.
template <class V>
struct CodingOf {
    V square, length, error;
};
using Coding = CodingOf<float>;

class Coder {
public:
    explicit Coder(Index dims) : pairs_(simd::padded<float>((dims + 1) / 2)) {}

    /// A code has this many pairs of numbers, and a point is padded with zeros to `stride`.
    Index pairs() const { return pairs_; }
    Index stride() const { return 2 * pairs_; }

    /// The relative rounding of a sum over the axes, and of a few steps after it.
    float rounding() const { return (stride() / float_lanes + 16) * 0x1p-24f; }

    Coding encode(const float* point, std::int32_t* code) const;

    float product(const std::int32_t* a, const std::int32_t* b) const {
        float found = 0;
        simd::with_pair_products([&](auto step) { found = sum_over_axes(a, b, pairs_, step); });
        return found;
    }

    /// A bound on two points' squared distance, from the product of their codes: from below if
    /// `side` is -1, and from above if it is 1.
    template <class V>
    V bound(Coding a, CodingOf<V> b, V product, float side) const {
        const V cosine = product * (1 / (resolution * resolution)) - side * (a.error + b.error);
        return (a.square + b.square) * (1 + side * 3 * rounding()) + side * 1e-30f -
               2 * a.length * b.length * cosine;
    }

private:
    /// The length of every code. Its numbers then fit 16 bits, and the product of two fits 32.
    static constexpr float resolution = 32000;

    Index pairs_;
};

}  // namespace starfold
