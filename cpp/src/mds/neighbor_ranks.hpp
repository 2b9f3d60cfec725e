#pragma once

#include "neighbors/pair_table.hpp"

namespace starfold {

/// For each of the k map neighbours of each judged row, the number of other rows that are nearer
/// in the data. Of equally distant rows, the lower is the nearer.
Array<Index> neighbor_ranks(const PairTable& table, const Array<Index>& judged,
                            const Array<Index>& neighbors, Job& job);

}  // namespace starfold
