#pragma once

#include "graph/forest.hpp"
#include "neighbors/kd_tree.hpp"

namespace starfold {

/// A few neighbours of each point, kept from the search for its core distance. They supply most of
/// a spanning tree's edges.
class Seeds {
public:
    /// Also starts the forest's points off: their cores, floors and targets.
    Seeds(const KdTree& tree, Index min_samples, Forest& forest, Job& job);

    /// Makes the point's offer its lightest outgoing edge to a seed, and raises its floor if the
    /// seeds prove that none is lighter.
    void offer_best(Id point) const;

private:
    static constexpr int most = 6;  // More cost as much to find as they save.

    const KdTree& tree_;
    Forest& forest_;
    Index min_samples_;
    int count_;
    /// count_ a point: its nearest in order or, if its core holds more, a sample of those.
    Array<Id> seeds_;
};

}  // namespace starfold
