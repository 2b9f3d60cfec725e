// What each method of locally linear embedding asks of a point and its patch.
#pragma once

#include "lle/patches.hpp"
#include "starfold/lle.hpp"

namespace starfold {

/// A quadratic form in one coordinate of the map: the sum of two parts, either of which may be
/// empty.
struct Penalty {
    /// Weights of the patch and, last, of its owner. Their sum of the coordinate is squared.
    std::vector<double> residual;
    /// Orthonormal vectors over the patch. What the coordinate has outside their span is squared.
    std::vector<double> free;
};

/// One for each point. The patches are first extended where the method needs it.
std::vector<Penalty> penalties_of(const Rows& points, Patches& patches, const LleOptions& options,
                                  Job& job);

}  // namespace starfold
