#pragma once

#include "hierarchy/pairs.hpp"
#include "hierarchy/rules.hpp"
#include "neighbors/space.hpp"

namespace starfold {

/// Fills `distances` from a point, whose axes are `panel_rows` apart, to the first `count` in some
/// panels, and with anything but -infinity on to a panel's end.
using MeasureRow =
    std::function<void(const double* point, const double* panels, Index count, double* distances)>;

/// The merges of a reducible linkage, with no table of all pairs. `measure` gets the points in the
/// frame, and their order is kept.
Array<Edge> merge_by_chain(const Rows& points, const Frame& frame, MeasureRow measure,
                           Linkage method, Job& job);

/// By the distances between coordinates of a space that is_tiled(), or by their squares in a frame.
Array<Edge> merge_by_chain(const Rows& coordinates, const Space& space, Linkage method, Job& job);
Array<Edge> merge_by_chain(const Rows& points, const Frame& frame, Linkage method, Job& job);
/// By checked distances or, given a scale, by the squares of their products with it.
Array<Edge> merge_by_chain(const Pairs& pairs, std::optional<double> scale, Linkage method,
                           Job& job);

}  // namespace starfold
