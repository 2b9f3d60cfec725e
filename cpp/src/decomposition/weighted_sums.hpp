// What weighted PCA needs of the rows.
#pragma once

#include "decomposition/balance.hpp"

namespace starfold {

/// Balanced rows for plain PCA to start from, with gaps at the mean, and cells that are worse than
/// usual drawn towards it.
Source filled_rows(const WeightedRows&, const Balance&, Job&);

/// With z = (s, 1), a row for each column: the sums of w z z', then of w x z. A last row has the
/// plain sum of z z', the sum of w x^2, and the deviance.
Array<double> step_sums(const WeightedRows&, const Balance&, VectorView<double> axes,
                        const std::vector<double>& ridges, double noise, Job&);

}  // namespace starfold
