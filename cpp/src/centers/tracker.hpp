// Keeping rows' nearest centres up to date as the centres move, with bounds that spare most of
// the distances. Every tracker gives the exact labels.
#pragma once

#include <memory>

#include "centers/center_search.hpp"

namespace starfold {

/// A row that has changed its cluster.
struct Move {
    Id row, from, to;
};

class Tracker {
public:
    virtual ~Tracker() = default;

    /// Prepares for these centres. `drifts` has an upper bound on how far each has moved in the
    /// frame, or is empty if they are a new start.
    virtual void aim(MatrixView<double> centers, const std::vector<float>& drifts, Job& job) = 0;

    /// Brings a block of `labels`, which has all rows, up to date. Unless it is a new start, lists
    /// the changes.
    virtual void update(Index begin, Index end, Id* labels, std::vector<Move>& moves, Job& job) = 0;
};

/// One bound a row, and a float32 copy of the rows (Hamerly 2010): for few columns.
std::unique_ptr<Tracker> hamerly_tracker(const Sample& sample, Job& job);

/// One bound for each row and centre (Elkan 2003): for many columns.
std::unique_ptr<Tracker> elkan_tracker(const Sample& sample, Index clusters);

/// No bounds: for rows that meet only one set of centres.
std::unique_ptr<Tracker> single_use_tracker(const Sample& sample);

}  // namespace starfold
