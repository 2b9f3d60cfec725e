#pragma once

#include "centers/distance.hpp"
#include "linalg/panel.hpp"
#include "linalg/products.hpp"

namespace starfold {

/// Finds the nearest centres of rows with few columns exactly, at the speed of a float32 product:
/// the product gives bounds, and the few rows that they leave in doubt are measured in double.
class CenterSearch {
public:
    /// Squared lengths from here up are too near to overflowing for float32 to bound them.
    static constexpr float too_large = 1e35f;

    /// The sample and the centres, which are in its own units, must outlive the search.
    CenterSearch(const Sample& sample, MatrixView<double> centers);

    /// Labels the `count` rows that `picks` lists and `panel` holds. Each margin is a lower bound,
    /// in the frame, on how much farther the row's second-nearest centre is.
    void assign(Strided<float> panel, const Id* picks, int count, Id* labels, float* margins) const;

private:
    /// For a row x and a centre c, the float32 value of |x|^2 + |c|^2 - 2 x.c is within this
    /// times 3 |x|^2 + 2 |c|^2 of their squared distance.
    static float rounding(Index dims) { return (dims + 6) * 0x1p-24f; }

    /// Fills in the likeliest labels, with a margin of zero or less wherever one is in doubt.
    /// A reach is at least the row's least squared distance, or `too_large` if that is unknown.
    /// `Dims` is the number of columns, or 0 for any.
    template <int Dims>
    void bound(Strided<float> panel, Id* labels, float* margins, float* reaches) const;
    Id settle(Strided<float> row, Index number, float reach) const;

    const Sample& sample_;
    MatrixView<double> centers_;
    Index count_, dims_;
    Array<float> factors_;  // -2 c, a centre a row.
    Array<float> squares_;  // Just under |c|^2.
    Array<float> by_axis_;  // The factors, an axis a row.
};

}  // namespace starfold
