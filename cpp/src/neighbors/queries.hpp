#pragma once

#include "neighbors/kd_tree.hpp"

namespace starfold {

/// The points to search from, ordered by the leaves that they fall in, with twins side by side.
class Queries {
public:
    /// Every point of the tree. A query's number is its position.
    explicit Queries(const KdTree& tree) : points_{tree.points()}, size_(tree.size()) {}

    /// The points of the tree at these ascending positions.
    Queries(const KdTree& tree, Array<Id> positions)
        : points_{tree.points()}, size_(positions.size()), positions_(std::move(positions)) {}

    /// Other points. A query's number is its row.
    Queries(const KdTree& tree, const Rows& points, Job& job);

    const Rows& points() const { return points_.rows; }
    Index size() const { return size_; }
    /// Whether they are all the tree's points, so that each block of them is a leaf.
    bool are_all_own() const { return outside_.empty() && positions_.empty() && size_ > 0; }
    Id number(Index i) const {
        return !outside_.empty() ? outside_[i].row : positions_.empty() ? i : positions_[i];
    }
    Id home(Index i) const { return outside_.empty() ? number(i) / leaf_size : outside_[i].home; }

private:
    struct Placed {
        Id home, row;
        std::uint32_t mark;
    };

    Coordinates points_;
    Index size_;
    Array<Id> positions_;
    Array<Placed> outside_;
};

}  // namespace starfold
