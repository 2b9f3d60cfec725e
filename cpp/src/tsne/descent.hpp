#pragma once

#include "base/random.hpp"
#include "tsne/objective.hpp"

namespace starfold::sne {

/// Moves the positions down the cost, and centres them. Gives all of a result but what is by row.
TsneResult descend(Objective objective, Layout& positions, const TsneSchedule& schedule,
                   const Random& random, Job& job);

}  // namespace starfold::sne
