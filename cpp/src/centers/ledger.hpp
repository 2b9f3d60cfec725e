#pragma once

#include "centers/center_sums.hpp"
#include "centers/tracker.hpp"

namespace starfold {

/// Every row's label and every cluster's sums. Only rows that change cluster are added or taken.
class Ledger {
public:
    /// The sample must outlive it.
    Ledger(const Sample& sample, Index clusters);

    /// Enters what a tracker finds, which has been aimed. Returns whether any label has changed.
    bool update(Tracker& tracker, bool is_start, Job& job);

    const Slate& slate() const { return slate_; }
    /// Only a new start can follow.
    Array<Index> take_labels(Job& job) { return slate_.take_labels(job); }
    const CenterSums& sums() const { return sums_; }

private:
    /// `from` is -1 for a row that is in no cluster's sums.
    struct Move {
        Id row, from, to;
    };
    using Moves = std::vector<std::vector<Move>>;  // By block.

    /// Writes the new labels, and calls move(row, from, to) for each.
    template <class Body>
    void relabel(const Searched& searched, const Body& move);

    bool update_by_block(Tracker& tracker, Job& job);
    bool update_by_cluster(Tracker& tracker, Job& job);
    /// Returns the weighted squares of the rows that it adds.
    double enter(const Moves& moves, Job& job);
    void recount_worn(Job& job);

    const Sample& sample_;
    Index clusters_, grain_;
    Array<double> shifts_;
    Slate slate_;
    CenterSums sums_;
};

}  // namespace starfold
