#pragma once

#include "manifold/near_lists.hpp"
#include "manifold/precomputed_links.hpp"

namespace starfold {

inline void set_entries(NearLists& lists, Index list, const std::vector<Entry>& entries) {
    std::vector<double> distances;
    std::vector<Id> ids;
    for (const auto& [distance, id] : entries) distances.push_back(distance), ids.push_back(id);
    lists.set(list, ids.data(), distances.data(), entries.size());
}

}  // namespace starfold
