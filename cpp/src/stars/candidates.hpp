#pragma once

#include "cluster/hierarchy.hpp"
#include "stars/growth.hpp"

namespace starfold::stars {

using Seeds = std::vector<std::vector<Id>>;

/// The densest rows of each peak of a hierarchy, at sizes that triple up to half of all the rows:
/// a small seed would take the rest of a rich cluster for its field.
Seeds seeds_of(VectorView<Merge> merges, Job& job);

/// Many seeds grow into one cluster, or into its core alone, or into a blend of several.
std::vector<Candidate> without_repeats(std::vector<Candidate> candidates);

}  // namespace starfold::stars
