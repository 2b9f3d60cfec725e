#pragma once

#include "graph/adjacency.hpp"

namespace starfold {

/// Never zero, so that it can divide.
inline double longest_finite(const Array<double>& distances) {
    double longest = std::numeric_limits<double>::min();
    for (const double d : distances) longest = std::max(longest, d < infinity ? d : 0);
    return longest;
}

/// One search at a time through a graph with no negative weight.
///
/// A heap takes one node at a time, and stalls on each for a branch or for memory. So a search
/// takes the nearest quarter of its frontier at once (Dong et al. 2021), and scans again the few
/// nodes that it took too soon. On a graph where those are many, it goes on with a heap. Either
/// way, a distance is the least sum of weights taken in path order, to the last bit.
class Dijkstra {
public:
    /// It also follows the edges of `more`, if that has any nodes.
    Dijkstra(SparseView graph, Job& job, SparseView more = {})
        : graph_(graph), more_(more), job_(job) {}

    /// Fills a row of distances from the nearest of the sources, and of predecessors unless null.
    void search(VectorView<Index> sources, double* distances, Id* predecessors);

private:
    struct Label {
        double distance;
        Id node, predecessor;
    };

    double threshold() const;
    /// Takes the labels up to `limit` off the frontier, and returns how many are still true.
    Index take_nearest(double limit);
    void prefetch_ahead(SparseView graph, Index i, Index count) const;
    /// Adds to the frontier the neighbours that a label improves, and returns the work done.
    Index scan(Label label);
    Index scan(SparseView graph, Label label);
    void finish_with_heap();

    SparseView graph_, more_;
    Job& job_;
    double* distances_ = nullptr;
    Id* predecessors_ = nullptr;
    Array<Label> frontier_, nearest_;
    Index size_ = 0;  // Of the frontier, whose array is longer.
};

}  // namespace starfold
