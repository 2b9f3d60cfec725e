#pragma once

#include <optional>

#include "linalg/symmetric_tiles.hpp"
#include "neighbors/geometry.hpp"

namespace starfold {

/// Rows of many columns in float32, to be measured a tile at a time. They are in a frame, so a
/// coordinate is rounded by 2^-24 of its offset from the origin. The rows are borrowed.
class FloatPanels {
public:
    /// The axes in each short sum. Two panels' parts fit the first cache.
    static constexpr Index part_axes = 64;

    FloatPanels(const Rows& rows, Frame frame, Job& job);

    const Rows& rows() const { return rows_; }
    const Frame& frame() const { return frame_; }
    /// The rows' squared lengths in the frame, which are infinite if a coordinate has overflowed.
    const Array<double>& squares() const { return squares_; }
    const float* panel(Index first_row) const { return &panels_[first_row * frame_.dims()]; }

    /// Sets the `panel_rows` squared lengths of any panel.
    void find_squares(const float* panel, double* squares) const;

    /// The reduced distances or, without a norm, the dot products between the first `count` rows of
    /// any panel and the rows from `left` on.
    void measure(std::optional<Norm> norm, const float* panel, Index count, Index left,
                 float* tile) const;

private:
    Rows rows_;
    Frame frame_;
    Array<float> panels_;
    Array<double> squares_;
};

}  // namespace starfold
