#pragma once

#include "kernels/tile_source.hpp"

namespace starfold {

/// Reduced distances among rows of many columns, in float32, a tile at a time. They are in a frame,
/// so a coordinate is rounded by 2^-24 of its offset from the origin.
class FloatDistances {
public:
    /// The axes in each short sum. Two panels' parts fit the first cache.
    static constexpr Index part_axes = 64;

    FloatDistances(const Rows& rows, Frame frame, Norm norm, Job& job);

    const Frame& frame() const { return frame_; }
    /// The rows' squared lengths in the frame, which may have overflowed.
    const Array<float>& squares() const { return squares_; }
    /// Takes Euclidean distances from dot products: half of the operations, but rounded in
    /// proportion to those squares.
    void use_products() { by_products_ = norm_ == Norm::euclidean; }

    const float* panel(Index first_row) const { return &panels_[first_row * frame_.dims()]; }

    /// From the first `count` rows of any panel to the rows from `left` on, by differences.
    void measure(const float* panel, Index count, Index left, float* tile) const;

    /// The table of finish(reduced distance in the frame). It takes this over.
    TileSource tiles(PairTable::Finish finish) &&;

private:
    void fill(Index top, Index count, Index left, double* tile) const;

    Frame frame_;
    Norm norm_;
    Array<float> panels_, squares_;
    bool by_products_ = false;
};

}  // namespace starfold
