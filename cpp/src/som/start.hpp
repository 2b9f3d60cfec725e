#pragma once

#include "som/cells.hpp"
#include "som/grid.hpp"

namespace starfold {

/// The prototypes that training begins with, in the rows' own units.
Array<double> first_prototypes(const Cells& data, const Grid& grid, const SomOptions& options,
                               Job& job);

}  // namespace starfold
