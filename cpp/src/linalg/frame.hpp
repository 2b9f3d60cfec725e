#pragma once

#include <vector>

#include "base/rows.hpp"

namespace starfold {

/// Coordinates, (x - origin) * scale, in which a typical row is about 1 from zero. Products and
/// float32 are then as good for Julian dates and 1e-17 fluxes as for z-scores.
struct Frame {
    std::vector<double> origin;
    double scale = 1;  ///< A power of two, so it rounds nothing.

    /// Checks the rows, and finds their frame from the medians of a few, which outliers cannot
    /// move. A step that must not depend on the other rows takes the frame of its model's centres.
    /// Rows whose `weights`, already checked, are zero have no say.
    static Frame of(const Rows& rows, Job& job, Gaps gaps = Gaps::refused,
                    VectorView<double> weights = {});

    /// Checks that other rows have these columns, and finite squares in this frame.
    void admit(const Rows& rows, Job& job, Gaps gaps = Gaps::refused) const;
    void admit_shape(const Rows& rows) const;

    Index dims() const { return origin.size(); }
    double to_frame(double value, Index axis) const { return (value - origin[axis]) * scale; }
    double from_frame(double value, Index axis) const { return value / scale + origin[axis]; }

    /// The same for whole rows, one after another.
    Array<double> to_frame(VectorView<double> values) const;
    Array<double> from_frame(VectorView<double> values) const;
};

}  // namespace starfold
