// Where the descent starts: a row of positions a node, about 20 wide.
#pragma once

#include "linalg/dense.hpp"
#include "manifold/distinct.hpp"
#include "starfold/umap.hpp"

namespace starfold {

/// Throws if the options' start does not suit the input.
void require_valid_start(const MapInput& input, const UmapOptions& options);

Dense<double> starting_positions(const MapInput& input, const DistinctRows& distinct,
                                 SparseView graph, const UmapOptions& options,
                                 const Execution& execution);

/// Each component of the graph in the shape of its own lowest modes, about the mean of its `hints`.
/// Without hints, which have the result's shape, the components lie at random.
Dense<double> spectral_positions(SparseView graph, Index columns,
                                 const std::optional<Dense<double>>& hints, std::uint64_t seed,
                                 Job& job);

/// Centres the columns, scales them alike so that the bulk is about 20 wide, and draws outliers in.
void standardize(Dense<double>& positions, Job& job);

}  // namespace starfold
