#pragma once

#include "base/parallel.hpp"
#include "starfold/hdbscan.hpp"

namespace starfold {

void check_selection(const SelectionOptions& options);

/// select_clusters, for options and a hierarchy that are known to be valid.
HdbscanClusters flat_clusters(VectorView<Merge> merges, const SelectionOptions& options, Job& job);

/// The density at `distance` over that at `peak`, at most 1.
inline double relative_density(double distance, double peak) {
    return distance <= peak ? 1 : peak / distance;
}

}  // namespace starfold
