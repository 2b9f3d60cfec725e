#pragma once

#include "graph/edges.hpp"
#include "hierarchy/center_screen.hpp"
#include "hierarchy/rules.hpp"

namespace starfold {

/// The centres of groups, in a kd-tree that follows them as they merge.
///
/// It takes its shape from a KdTree. A merged group keeps the position of one of its halves, and
/// the boxes above grow to hold it. As boxes never shrink, it pays to regrow the tree now and then.
class CenterTree {
public:
    struct Nearest {
        double cost;  ///< The squared distance, by the linkage.
        Id position;
    };

    /// Each row is a group, placed in the frame.
    CenterTree(const Rows& points, const Frame& frame, Linkage method, Job& job);

    Id positions() const { return rows_.size(); }
    bool lives(Id position) const {
        return living_[position / leaf_size] & simd::bit(position % leaf_size);
    }
    /// One of the group's rows.
    Id row(Id position) const { return rows_[position]; }
    Array<Id> living(Job& job) const {
        return job.filter<Id>(positions(), [&](Id position) { return lives(position); });
    }

    /// The nearest other group to each of those at these ascending positions.
    Array<Nearest> nearest(const Array<Id>& queries, Job& job) const;
    Nearest nearest(Id query, Job& job) const;

    using Pair = std::pair<Id, Id>;
    /// Returns the position of the merged group.
    Id merge(Pair pair);
    /// No two of the pairs may share a group.
    void merge(std::vector<Pair> pairs, Job& job);

    /// Builds the tree afresh, and returns the former position of each group.
    Array<Id> regrow(Job& job);

private:
    friend class GroupSearch;

    /// A fan and a place in it, as fan * fan_size + place; -1 is above the top.
    using Place = Id;

    /// Lays out these centres, and returns which of them is at each position.
    Array<Id> grow(Array<double> centers, const Array<double>& sizes, Job& job);
    void link_fans(const KdTree& tree);

    /// The part of a merge that threads can share. It puts the merged group first in the pair, and
    /// returns whether that has left its leaf's box.
    bool blend(Pair& pair);
    void settle(Pair pair, bool has_left);

    /// The lower one; the upper is `fan_size` further on.
    double* limits_of(Place place, Index axis) {
        return &boxes_[(place / fan_size * dims_ + axis) * 2 * fan_size + place % fan_size];
    }
    /// A leaf holds leaf_size values an axis, and then its groups' lightnesses.
    Index at(Id position, Index axis) const {
        return (position / leaf_size * (dims_ + 1) + axis) * leaf_size + position % leaf_size;
    }

    struct Fan : Fans::Fan {
        Place parent;
        Id first_leaves[fan_size], end_leaves[fan_size];
        double lightest[fan_size];
    };

    Linkage method_;
    Index dims_;
    Array<double> leaves_, sizes_;
    std::optional<CenterScreen> screen_;
    Array<Id> rows_;
    Array<simd::Mask> living_;
    Array<Place> leaf_places_;
    std::vector<Fan> fans_;
    Array<double> boxes_;  ///< As in Fans.
};

/// Merges the two nearest groups until one is left, by a method that has centres. Lists the merges
/// with their squared heights in the frame.
Array<Edge> merge_by_centers(const Rows& points, const Frame& frame, Linkage method, Job& job);

}  // namespace starfold
