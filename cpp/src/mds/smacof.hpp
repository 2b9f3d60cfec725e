#pragma once

#include "manifold/distinct.hpp"
#include "mds/stress.hpp"
#include "starfold/mds.hpp"

namespace starfold {

/// Lowers the stress from one start, whose offset and scale do not matter.
MdsResult smacof(Stress& stress, Dense<double> map, const DistinctRows& distinct,
                 const MdsOptions& options, Job& job);

}  // namespace starfold
