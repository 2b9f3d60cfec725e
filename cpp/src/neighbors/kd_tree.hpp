#pragma once

#include "base/sort.hpp"
#include "neighbors/fans.hpp"
#include "neighbors/space.hpp"
#include "neighbors/tiles.hpp"

namespace starfold {

/// Equal for identical points, and seldom for others. Sorting by it brings twins together.
template <class T>
std::uint32_t fingerprint(const T* point, Index dims) {
    std::uint64_t hash = 0;
    for (Index axis = 0; axis < dims; axis += dims / 16 + 1) {
        hash = (hash ^ hash >> 32 ^ sort_key(point[axis])) * 0x9e3779b97f4a7c15;
    }
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 32;
}

/// How a tree halves its nodes. Oblique cuts make rounder leaves in many dimensions, but looser
/// boxes, and make a query's home leaf a poor guess. Searches are exact with either.
enum class Cuts { along_axes, oblique };

/// A balanced kd-tree whose leaves, but for the last, hold exactly `leaf_size` points.
///
/// It keeps the points in leaf order. A point's place in that order is its *position*; its place
/// in the caller's matrix is its *row*.
class KdTree {
public:
    /// Nodes are numbered depth first, so the left child of node i is node i + 1.
    struct Node {
        Id first_leaf, end_leaf;
        Id right;
        std::int32_t axis : 31;
        /// All its points are identical. Its leaves then hold ascending runs of rows.
        std::uint32_t is_pile : 1;
        double split;

        bool is_leaf() const { return end_leaf - first_leaf == 1; }
        bool holds(Id leaf) const { return leaf >= first_leaf && leaf < end_leaf; }
    };

    KdTree(const Rows& points, const SearchOptions& options, Job& job, Cuts = Cuts::along_axes);
    KdTree(const KdTree&) = delete;
    KdTree& operator=(const KdTree&) = delete;

    const Space& space() const { return space_; }
    const Tiles& tiles() const { return tiles_; }
    const Fans& fans() const { return fans_; }
    const Rows& points() const { return points_; }
    int dims() const { return space_.dims(); }
    Id size() const { return size_; }
    Id leaf_count() const { return nodes_[0].end_leaf; }
    Id node_count() const { return nodes_.size(); }
    const Node& node(Id number) const { return nodes_[number]; }
    Id node_of_leaf(Id leaf) const { return leaf_nodes_[leaf]; }
    Id row(Id position) const { return rows_[position]; }
    SearchMethod method() const { return method_; }

    /// The node's bounding box: dims() lower limits, then dims() upper ones.
    const double* box(Id node) const { return &boxes_[Index{2} * node * dims()]; }
    int points_in(Id leaf) const { return std::min<Id>(leaf_size, size_ - leaf * leaf_size); }

    /// Starts fetching these points and their row numbers.
    void prefetch_points(const Id* positions, Index count) const;

    /// The leaf's points that are identical to the one before them, and have a later row.
    simd::Mask twins(Id leaf) const { return twins_[leaf]; }

    /// The exact reduced distances from a point to those at `positions`. It writes whole vectors.
    void measure(const double* point, const Id* positions, Index count, double* reduced) const;
    double measure(const double* point, Id position) const;
    double measure_pair(Id a, Id b) const { return space_.measure(points_, a, b); }

    /// The least and the most that measure() can give for a node's points, to the last bit, as
    /// rounding is monotonic. Too slow for every node: it is for searches that are getting long.
    std::pair<double, double> measure_box(const double* point, Id node) const;

    /// Whether the point at position a is lexicographically before that at b.
    bool precedes(Id a, Id b) const;

    /// Calls of_leaf(node, leaf) on every leaf, then of_parent(node, left, right) upwards.
    template <class OfLeaf, class OfParent>
    void summarize(Job& job, Index cost_per_point, const OfLeaf& of_leaf,
                   const OfParent& of_parent) const {
        job.for_each(leaf_count(), grain_for(leaf_size * cost_per_point),
                     [&](Id leaf) { of_leaf(leaf_nodes_[leaf], leaf); });
        for (Id i = node_count() - 1; i >= 0; --i) {
            if (!nodes_[i].is_leaf()) of_parent(i, i + 1, nodes_[i].right);
        }
    }

private:
    template <class T>
    void gather(MatrixView<T> source, Job& job);

    Space space_;
    SearchMethod method_;
    Id size_;
    Array<Node> nodes_;
    Array<Id> leaf_nodes_, rows_;
    Array<simd::Mask> twins_;
    Array<double> boxes_;

    std::variant<Array<float>, Array<double>> storage_;
    Rows points_;
    Fans fans_;
    Tiles tiles_;
};

}  // namespace starfold
