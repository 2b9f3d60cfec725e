#pragma once

#include <array>

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace starfold::sne {

/// A position, a force or a velocity for each point. Rows are padded with zeros to an even width,
/// so that kernels can move coordinates in pairs, and a line is a special case of a plane.
struct Layout {
    Index size = 0, dims = 0, width = 0;
    Array<float> values;

    Layout(Index points, Index dimensions)
        : size(points),
          dims(dimensions),
          width(dims + dims % 2),
          values(simd::padded<float>(size * width), 0.0f) {}

    float* operator[](Index point) { return values.data() + point * width; }
    const float* operator[](Index point) const { return values.data() + point * width; }

    /// Row i of the result is row order[i] of this.
    Layout reordered(const Array<Id>& order, Job& job) const;
};

Array<double> column_sums(const Layout& layout, Job& job);

/// The bounds of a layout on its first four axes.
struct Box {
    std::array<float, 4> low = {}, high = {};

    Box() = default;
    Box(const Layout& layout, Job& job);

    float side(int axis) const { return high[axis] - low[axis]; }
    float extent() const { return std::max({side(0), side(1), side(2), side(3)}); }
};

struct CurvePlace {
    std::uint64_t key;
    Id point;
};

/// The points along a Z-order curve through the first two or three axes.
Array<CurvePlace> along_curve(const Layout& layout, const Box& box, Job& job);

}  // namespace starfold::sne
