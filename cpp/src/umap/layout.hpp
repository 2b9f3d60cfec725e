#pragma once

#include "linalg/dense.hpp"
#include "starfold/umap.hpp"

namespace starfold {

/// Throws for an option that is out of range.
void require_valid(const UmapDescent& descent);

/// Moves the nodes of a symmetric graph from their `positions`, a row each, down UMAP's loss.
void lay_out(SparseView graph, Dense<double>& positions, UmapCurve curve,
             const UmapDescent& descent, std::uint64_t seed, Job& job);

/// The gradient that lay_out estimates, from all pairs.
Dense<double> full_gradient(SparseView graph, const Dense<double>& positions, UmapCurve curve,
                            const UmapDescent& descent, Job& job);

}  // namespace starfold
