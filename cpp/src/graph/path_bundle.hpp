#pragma once

#include "graph/dijkstra.hpp"
#include "starfold/shortest_path.hpp"

namespace starfold {

/// Searches from many nearby sources at once, one a vector lane.
///
/// Their paths mostly run side by side. So if nodes are scanned in the order of their distance from
/// the nearest source, most are scanned only once or twice before no lane can improve.
class PathBundle {
public:
    static constexpr int width = 64;

    PathBundle(SparseView graph, bool predecessors, Job& job);

    /// From up to `width` sources. Gives up, and returns false, once their paths prove so different
    /// that separate searches are faster.
    bool search(VectorView<Index> sources);

    /// Copies the result of each source to its row.
    void write(VectorView<Id> rows, ShortestPaths& paths) const;

private:
    void rank_nodes(VectorView<Index> sources);
    /// Scans the pending nodes whose ranks are below `horizon`, and returns the work done.
    template <bool Predecessors>
    Index sweep(Index horizon);

    SparseView graph_;
    Job& job_;
    Dijkstra scout_;
    Array<double> nearest_;
    Array<Id> order_, ranks_;
    Array<std::uint8_t> pending_;  // By rank: improved since it was last scanned.
    // `width` a node. Predecessors are as wide as distances, so that one comparison selects both.
    Array<double> distances_;
    Array<Index> predecessors_;
};

}  // namespace starfold
