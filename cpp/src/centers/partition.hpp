#pragma once

#include "centers/center_sums.hpp"
#include "centers/tracker.hpp"

namespace starfold {

/// A sample's rows, each with its nearest centre, and their sums by cluster. It follows centres as
/// they move, at a cost that falls as they settle.
class Partition {
public:
    Partition(const Sample& sample, Index clusters, Job& job);

    /// Forgets the earlier centres.
    void restart() { centers_.clear(); }

    /// Returns whether any row has changed its cluster.
    bool follow(const Array<double>& centers, Job& job);

    const CenterSums& sums() const { return sums_; }
    Array<Index> labels(Job& job) const;

    /// The weighted sum of squared distances to the centres, in the frame.
    double inertia(Job& job) const;

    /// The means of the clusters. An empty one takes the row that is farthest from its centre.
    Array<double> means(Job& job) const;

private:
    std::vector<Id> farthest_rows(Index count, Job& job) const;
    /// Sums over `size` items, each of which adds or takes away rows through body(item, add).
    template <class Body>
    Array<double> tally(Index size, Job& job, const Body& body) const;

    const Sample& sample_;
    Index clusters_;
    std::unique_ptr<Tracker> tracker_;
    Array<double> centers_;
    Array<Id> labels_;  // Padded to whole panels.
    CenterSums sums_;
};

}  // namespace starfold
