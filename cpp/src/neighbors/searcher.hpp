#pragma once

#include "base/rows.hpp"
#include "starfold/map_input.hpp"

namespace starfold {

class KdTree;

/// Takes a query's number, then its k neighbours' rows and distances, nearest first.
using NearestReport = std::function<void(Id query, const Id* rows, const double* distances)>;

/// Nearest neighbours to a chosen accuracy, handed over query by query and in parallel, so that
/// the caller stores them as it likes. It copies the points.
class Searcher {
public:
    Searcher(const Rows& points, const SearchOptions& options, Accuracy accuracy,
             std::uint64_t seed, Job& job);

    /// From these of its own rows, none being its own neighbour.
    void among_themselves(VectorView<Id> rows, Index k, Job& job, const NearestReport&) const;
    void from(const Rows& queries, Index k, Job& job, const NearestReport&) const;

private:
    std::shared_ptr<const KdTree> tree_;
};

}  // namespace starfold
