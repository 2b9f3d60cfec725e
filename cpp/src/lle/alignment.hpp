// The alignment matrix, which is the sum of all penalties.
#pragma once

#include "lle/penalties.hpp"

namespace starfold {

struct SparseRows {
    Array<Index> offsets, columns;
    Array<double> values;

    Index size() const { return offsets.size() - 1; }
    SparseView view() const { return {values.data(), size(), offsets.data(), columns.data()}; }
};

/// The lower triangle only.
SparseRows alignment_of(const Patches& patches, const std::vector<Penalty>& penalties, Job& job);

/// Both triangles, from the lower one.
SparseRows mirrored(const SparseRows& lower);

/// For penalties that are one residual each, the R that makes R'R the alignment matrix: each point
/// less its rebuilding from its patch.
SparseRows residuals_of(const Patches& patches, const std::vector<Penalty>& penalties, Job& job);

}  // namespace starfold
