#pragma once

#include "som/cells.hpp"
#include "som/grid.hpp"

namespace starfold {

/// The prototypes that training begins with, in the rows' own units.
Array<double> first_prototypes(const Cells& data, const Grid& grid, const SomOptions& options,
                               Job& job);

/// Over the cells that are known: each column's weighted sum in the frame, and then its weight.
Array<double> known_sums(const Cells& data, Job& job);

}  // namespace starfold
