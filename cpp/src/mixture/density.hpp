#pragma once

#include "mixture/model.hpp"
#include "mixture/panels.hpp"

namespace starfold {

/// Fills a *table*: a panel with a column for each component, and then the background, that holds
/// the logarithm of its weight times its density at each row.
using Density = std::function<void(Panels&, double* table)>;

/// For exact rows of the precision of `rows`. Threads can share it.
Density make_density(const MixtureView&, const Rows& rows, Job&);

/// Squared distances are capped here, so that tables stay finite.
inline constexpr double farthest = 1e300;

}  // namespace starfold
