#pragma once

#include "som/grid.hpp"
#include "som/observations.hpp"

namespace starfold {

/// The prototypes that training begins with, in the rows' own units.
Array<double> first_prototypes(const Observations& data, const Grid& grid,
                               const SomOptions& options, Job& job);

}  // namespace starfold
