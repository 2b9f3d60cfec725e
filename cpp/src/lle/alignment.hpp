// The alignment matrix, which is the sum of all penalties, and the maps that cost least under it.
#pragma once

#include "lle/penalties.hpp"
#include "starfold/eigsh.hpp"

namespace starfold {

/// In compressed sparse rows.
struct Alignment {
    Array<Index> offsets, columns;
    Array<double> values;

    /// The lower triangle only.
    static Alignment of(const Patches& patches, const std::vector<Penalty>& penalties, Job& job);

    /// With both triangles.
    Alignment mirrored() const;

    Index size() const { return offsets.size() - 1; }
    SparseView view() const { return {values.data(), size(), offsets.data(), columns.data()}; }
};

/// The `count` lowest eigenpairs after the constant's, lowest first.
Eigenpairs cheapest_maps(const Alignment& alignment, Index count, const LleOptions& options,
                         Job& job);

}  // namespace starfold
