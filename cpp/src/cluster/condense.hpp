#pragma once

#include "base/check.hpp"
#include "cluster/hierarchy.hpp"

namespace starfold {

/// A hierarchy seen from the top down, as the distance shrinks: clusters lose points, and at last
/// split into clusters or vanish.
struct CondensedTree {
    struct Cluster {
        Id parent;
        Id size;       ///< At birth.
        Id last_size;  ///< Just before its death.
        double birth;  ///< The distance at which it split from its parent.
        double death;  ///< That at which it splits or vanishes: zero for a pile of equal points.
        double peak;   ///< The least distance above zero at which it changes.
        /// Its size integrated over the density 1 / distance, from birth to peak.
        double mass;
    };

    /// Where a row leaves the tree.
    struct Exit {
        Id cluster;
        Id merge;
    };

    std::vector<Cluster> clusters;  ///< The root first, and parents before their children.
    Array<Exit> exits;              ///< By row, and then scratch space.
};

/// Marks the clusters that have no children. The root, its own parent, is never one.
inline std::vector<char> leaves(const std::vector<CondensedTree::Cluster>& clusters) {
    std::vector<char> marks(clusters.size(), true);
    for (const auto& cluster : clusters) marks[cluster.parent] = false;
    return marks;
}

/// Merges of equal height count as one, of many children, so their order does not matter.
CondensedTree condense(VectorView<Merge> merges, Index min_cluster_size, Job& job);

}  // namespace starfold
