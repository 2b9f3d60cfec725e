// Keeping rows' nearest centres up to date as the centres move, with bounds that spare most of
// the distances. Every tracker gives the exact labels.
#pragma once

#include <memory>

#include "centers/sample.hpp"
#include "centers/slate.hpp"

namespace starfold {

/// Up to a panel's worth of rows that have been searched. Each list can be read for a whole panel.
struct Searched {
    const Id *rows, *before, *labels;  ///< At a new start, `before` is null.
    int count;
};

class Tracker {
public:
    using Report = std::function<void(const Searched&)>;

    virtual ~Tracker() = default;

    /// Prepares for these centres. `drifts` has an upper bound on how far each has moved in the
    /// frame, or is empty if they are a new start.
    virtual void aim(MatrixView<double> centers, const std::vector<float>& drifts, Job& job) = 0;

    /// Reports, while they are still in the cache, the rows of a block whose labels may have
    /// changed: at a new start, all of them, a panel at a time. It writes only the slate's bounds.
    virtual void update(Index begin, Index end, Slate&, const Report&, Job& job) = 0;
};

/// One bound a row (Hamerly 2010): for CenterSearch.
std::unique_ptr<Tracker> hamerly_tracker(const Sample& sample);

/// One bound for each row and centre (Elkan 2003): for WideSearch.
std::unique_ptr<Tracker> elkan_tracker(const Sample& sample, Index clusters);

/// No bounds: for rows that meet only one set of centres.
std::unique_ptr<Tracker> single_use_tracker(const Sample& sample);

}  // namespace starfold
