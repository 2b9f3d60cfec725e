#pragma once

#include "starfold/array.hpp"
#include "starfold/search_options.hpp"

namespace starfold {

/// What to do if the neighbour graph falls into several components.
enum class Disconnected {
    bridge,  ///< Join them by the shortest edges that can.
    refuse,  ///< Throw std::invalid_argument with their sizes.
};

/// The graph that Isomap and locally linear embedding are built on. Identical rows are one node
/// of it, so a pile of copies neither uses up a row's neighbours nor cuts the graph.
struct NeighborhoodOptions {
    /// Fewer than the rows. Raising it resists noise, but may jump across a fold of the manifold.
    Index n_neighbors = 5;
    SearchOptions search = {};
    Disconnected disconnected = Disconnected::bridge;
};

}  // namespace starfold
