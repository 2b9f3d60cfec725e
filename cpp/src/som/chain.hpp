#pragma once

#include "som/matches.hpp"

namespace starfold {

/// Takes nodes that are of little use out of a chain, and puts each beside a node whose rows fit
/// worst, which keeps the chain's order. Annealing alone strands nodes in the gaps between
/// clusters, and leaves other clusters sharing one. After LBG-U (Fritzke 1997).
void redeploy_nodes(const Cells& data, Array<double>& prototypes, Job& job);

struct NodeUse {
    double use = 0;       ///< What its rows would lose by going to their runners-up.
    double misfit = 0;    ///< The weighted sum of their squared distances.
    double worst = 0;     ///< The largest of those squares,
    Index worst_row = 0;  ///< and whose it is.
};

/// One for each node; or for each node and part, a part after another.
std::vector<NodeUse> node_uses(const Cells& data, const Array<double>& prototypes, Job& job);

}  // namespace starfold
