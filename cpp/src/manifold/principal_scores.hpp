#pragma once

#include "linalg/dense.hpp"
#include "manifold/distinct.hpp"

namespace starfold {

/// The distinct rows along their leading principal axes, in deviations of the first, to start a
/// map from. The axes are those of a sample without its outliers, which are also drawn in. Axes
/// that the rows lack are zero. All is in double, so that the rows' precision changes nothing.
Dense<double> principal_scores(const Rows& rows, const DistinctRows& distinct, Index count,
                               const SearchOptions& search, const Execution& execution);

}  // namespace starfold
