#pragma once

#include "centers/ledger.hpp"
#include "centers/sorted_sample.hpp"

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

    /// It is to follow the centres about `steps` times at most.
    Partition(const Sample& sample, Index clusters, Index steps, Job& job);

    /// About these centres for good, which spares the bounds.
    Partition(const Sample& part, const Array<double>& centers, Job& job);

    /// Forgets the earlier centres.
    void restart() { centers_.clear(); }

    /// Returns whether any row has changed its cluster.
    bool follow(const Array<double>& centers, Job& job);

    const CenterSums& sums() const { return ledger_ ? ledger_->sums() : remote_sums_; }
    /// None, for rows that are elsewhere. Only `sums` and `restart` can follow.
    Array<Index> take_labels(Job& job);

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
    /// The rows in the order of the ledger, and each one's place in the sample.
    const Sample& worked() const { return sorted_ ? sorted_->sample() : sample_; }
    Index row_at(Index place) const { return sorted_ ? sorted_->original_row(place) : place; }

    const Sample& sample_;
    Index clusters_;
    Array<double> centers_;
    std::optional<SortedSample> sorted_;
    std::unique_ptr<Tracker> tracker_;
    std::optional<Ledger> ledger_;  // For rows that are here.
    CenterSums remote_sums_;
};

}  // namespace starfold
