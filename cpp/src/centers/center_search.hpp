#pragma once

#include "centers/panel_loader.hpp"

namespace starfold {

/// Finds the nearest centres of rows exactly, at the speed of a float32 product: the product gives
/// bounds, and the few rows that they leave in doubt are measured in double.
class CenterSearch {
public:
    /// A thread's room for a panel, and for the centres that are tried on it.
    struct Scratch {
        explicit Scratch(const CenterSearch& search);
        Array<float> panel, scores;
        Array<Id> shortlist;
    };

    /// The sample and the centres, which are in its own units, must outlive the search.
    CenterSearch(const Sample& sample, MatrixView<double> centers);

    /// Labels the first `count` rows of `picks`, a list as for a PanelLoader. Each margin is a
    /// lower bound, in the frame, on how much farther the row's second-nearest centre is.
    void assign(const Id* picks, int count, Scratch&, Id* labels, float* margins) const;

private:
    /// Squared lengths from here up are too near to overflowing for float32 to bound them.
    static constexpr float too_large = 1e35f;
    /// A squared distance carries its centre's place in a run in its lowest bits, so that taking
    /// the least finds the label too.
    static constexpr int run_length = 256;
    static constexpr int tile_centers = 4;

    /// For a row x and a centre c, the float32 value of |x|^2 + |c|^2 - 2 x.c is within this
    /// times 3 |x|^2 + 2 |c|^2 of their squared distance.
    static float rounding(Index dims) { return (dims + 6) * 0x1p-24f; }

    /// The centres that are worth trying on a panel, ascending. Each run is padded to whole tiles,
    /// and the list is ended, with `count_`, a centre that is far from everything.
    struct Shortlist {
        const Id* centers;
        float lead;  ///< Any other's squared distance exceeds a row's least by this much.
    };

    /// Leaves out the centres that another beats everywhere in the box of the panel's rows.
    Shortlist shortlist(int count, Scratch&) const;
    /// Lists the centres of the masks, is_kept(first of a vector of centres).
    template <class Test>
    void list(Id* centers, const Test& is_kept) const {
        for (Id left = 0, listed = 0; left < count_; left += float_lanes) {
            const simd::Mask kept =
                is_kept(left) & simd::first_bits(std::min<Id>(float_lanes, count_ - left));
            simd::store_packed(centers + listed, simd::lane_numbers() + left, kept);
            listed += simd::count(kept);
            if (left + float_lanes < count_ && (left + float_lanes) % run_length) continue;
            simd::store(centers + listed, simd::broadcast(count_));
            listed += -listed & (tile_centers - 1);
            centers[listed] = count_;
        }
    }

    /// What the bounds say of a panel's rows. A margin is zero or less if the label is in doubt.
    /// A reach is at least the row's least squared distance, or `too_large` if that is unknown.
    struct Bounds {
        Id* labels;
        float* margins;
        float reaches[panel_rows], starts[panel_rows];  ///< Those are just under |x|^2.
    };

    /// `Dims` is the number of columns, or 0 for any.
    template <int Dims>
    void bound(const float* panel, int count, Shortlist, Bounds&) const;
    Id settle(const float* row, Index number, float start, float reach) const;

    const Sample& sample_;
    MatrixView<double> centers_;
    PanelLoader loader_;
    Id count_;
    Index dims_;
    Array<float> factors_;  // -2 c, a centre a row.
    Array<float> squares_;  // Just under |c|^2.
    Array<float> by_axis_;  // The factors, for each vector of centres an axis a row.
    Array<Id> all_;         // The longest shortlist.
};

}  // namespace starfold
