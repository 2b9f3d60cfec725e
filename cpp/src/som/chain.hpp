#pragma once

#include "som/cells.hpp"

namespace starfold {

/// Takes nodes that are of little use out of a chain, and puts each beside a node whose rows fit
/// worst, which keeps the chain's order. Annealing alone strands nodes in the gaps between
/// clusters, and leaves other clusters sharing one. After LBG-U (Fritzke 1997).
void redeploy_nodes(const Cells& data, Array<double>& prototypes, Job& job);

}  // namespace starfold
