// The peak of a real field is an overdensity too, and so are its lumps, with any amount of evidence
// once there are enough stars. These tests ask for what only a cluster shows.
#pragma once

#include <optional>

#include "stars/growth.hpp"

namespace starfold::stars {

/// In Gaussian standard deviations, or nothing if it is no cluster at the level sought.
std::optional<double> significance_of(const Candidate& candidate, const Search& search);

/// Whether it is more than the part of a wider cluster that a piece of the footprint shows.
bool stands_out_on_sky(const Candidate& candidate, const Search& search);

}  // namespace starfold::stars
