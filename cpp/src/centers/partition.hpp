#pragma once

#include "centers/center_sums.hpp"
#include "centers/tracker.hpp"

namespace starfold {

/// A sample's rows, each with its nearest centre, and their sums by cluster. It follows centres as
/// they move, at a cost that falls as they settle. Rows that are elsewhere keep nothing from one
/// step to the next, so any process can answer for them.
class Partition {
public:
    /// A row that is far from its centre.
    struct Stray {
        double square, weight;
        Index row, label;
    };

    Partition(const Sample& sample, Index clusters, Job& job);

    /// About these centres for good, which spares the bounds.
    Partition(const Sample& part, const Array<double>& centers, Job& job);

    /// Forgets the earlier centres.
    void restart() { centers_.clear(); }

    /// Returns whether any row has changed its cluster.
    bool follow(const Array<double>& centers, Job& job);

    const CenterSums& sums() const { return sums_; }
    /// None, for rows that are elsewhere.
    Array<Index> labels(Job& job) const;

    /// The weighted sum of squared distances to the centres, in the frame.
    double inertia(Job& job) const;

    /// The means of the clusters. An empty one takes the row that is farthest from its centre.
    Array<double> means(Job& job) const;

    // The passes: what `sums`, `inertia` and `farthest_rows` would give for a part.
    static Array<double> sums_about(const Sample&, const Array<double>& centers, Job&);
    static Array<double> inertia_about(const Sample&, const Array<double>& centers, Job&);
    static std::vector<Stray> strays_about(const Sample&, const Array<double>& centers, Index count,
                                           Job&);

private:
    std::vector<Stray> farthest_rows(Index count, Job& job) const;
    /// Sums over `size` items, which add or take away `rows` rows through body(item, add).
    template <class Body>
    Array<double> tally(Index size, Index rows, Job& job, const Body& body) const;

    const Sample& sample_;
    Index clusters_;
    std::unique_ptr<Tracker> tracker_;
    Array<double> centers_;
    Array<Id> labels_;  // Padded to whole panels.
    CenterSums sums_;
};

}  // namespace starfold
