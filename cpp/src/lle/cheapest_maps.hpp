#pragma once

#include "lle/penalties.hpp"
#include "starfold/eigsh.hpp"

namespace starfold {

/// The `count` lowest eigenpairs of the alignment matrix after the constant's, lowest first.
Eigenpairs cheapest_maps(const Patches& patches, std::vector<Penalty> penalties, Index count,
                         const LleOptions& options, Job& job);

}  // namespace starfold
