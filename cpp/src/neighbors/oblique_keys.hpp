#pragma once

#include "base/rows.hpp"

namespace starfold {

/// Gives each of these rows a key, such that a cut at the median key leaves two compact halves.
///
/// The key is the place along the rows' principal axis. But where noise spreads them over many
/// axes, their distances from the centre say more about whose neighbours they are, and serve
/// instead.
void oblique_keys(const Rows& points, const Id* rows, Index size, float* keys);

}  // namespace starfold
