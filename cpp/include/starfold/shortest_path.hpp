#pragma once

#include <optional>

#include "starfold/execution.hpp"
#include "starfold/views.hpp"

namespace starfold {

enum class PathMethod {
    automatic,       ///< Whichever of the others suits the weights and the number of edges.
    dijkstra,        ///< For sparse graphs with no negative weight.
    johnson,         ///< Dijkstra's, after Bellman and Ford's has made the weights non-negative.
    floyd_warshall,  ///< For dense graphs: all pairs, in cubic time.
};

struct PathOptions {
    PathMethod method = PathMethod::automatic;
    bool directed = true;       ///< If not, every edge also leads back.
    bool unweighted = false;    ///< Count the edges of a path, rather than add up their weights.
    bool predecessors = false;  ///< Find the paths too, and not only their lengths.
    /// The nodes to start from; by default, all of them.
    std::optional<VectorView<Index>> sources = {};
};

/// SciPy's mark for a source, or a node that cannot be reached.
inline constexpr std::int32_t no_predecessor = -9999;

/// Row-major: one row a source, and one column a node.
struct ShortestPaths {
    Array<double> distances;           ///< Infinite where there is no path.
    Array<std::int32_t> predecessors;  ///< The last node but one of each path, if asked for.
};

/// Thrown if a cycle has a negative length, so that some paths have no least one.
struct STARFOLD_API NegativeCycle : std::invalid_argument {
    NegativeCycle() : std::invalid_argument("the graph has a cycle of negative length") {}
};

/// The shortest paths of a graph whose cell (i, j) is the weight of the edge from i to j. A zero is
/// an edge; an infinite or absent cell is none. Of repeated entries, the least counts.
/// @throws std::invalid_argument naming the bad option or weight.
/// @throws OutOfMemory if the answer would not fit.
STARFOLD_API ShortestPaths shortest_path(DistanceMatrix<double> graph, const PathOptions& = {},
                                         const Execution& = {});

}  // namespace starfold
