// Nearest neighbours that are handed over query by query, so the caller stores them as it likes.
#pragma once

#include "base/rows.hpp"
#include "starfold/approximate_neighbors.hpp"

namespace starfold {

/// Takes a row, then its k neighbours' rows and distances, nearest first. It is called in
/// parallel, and a later call for a row replaces an earlier one.
using NearestReport = std::function<void(Id row, const Id* neighbors, const double* distances)>;

/// Finds the k nearest others of every point, and returns the recall that was measured: 1, if the
/// search was exact. `only_if_faster` leaves the choice between the two to an estimate.
double find_approximately(const Rows& points, Index k, const ApproximateOptions& options,
                          bool only_if_faster, Job& job, const NearestReport& report);

/// The exact search from these rows of the tree.
void find_exactly(const KdTree& tree, VectorView<Id> rows, Index k, Job& job,
                  const NearestReport& report);

}  // namespace starfold
