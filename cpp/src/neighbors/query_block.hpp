#pragma once

#include "neighbors/kd_tree.hpp"

namespace starfold {

using simd::Mask;

inline constexpr int block_size = 64;  // One bit of a Mask a query.

/// The points of one leaf that may be within reach of one query.
struct Hit {
    const float* lower_bounds;  ///< For the whole leaf, in the tiles' unit.
    Mask points;
    float slack;  ///< See Tiles::upper_bound.
    int lane;
};

/// Nearby queries that walk the tree together, one a lane, each with its own reach.
/// It holds the two kernels of every search: queries against a box, and against a tile.
class QueryBlock {
public:
    explicit QueryBlock(const KdTree& tree);

    const KdTree& tree() const { return tree_; }
    int size() const { return size_; }
    /// The lanes that are still searching.
    Mask active() const { return active_; }
    /// The caller's number for the query in a lane.
    Id query(int lane) const { return queries_[lane]; }
    const double* point(int lane) const { return &points_[Index{lane} * stride_]; }
    /// The queries' mean along an axis.
    double mean(int axis) const { return means_[axis]; }

    /// Replaces the queries with these rows of `source`, all with unlimited reach.
    void load(const Rows& source, const Id* queries, int count);

    /// Limits a lane to points within this reduced distance.
    void set_reach(int lane, double reduced) {
        box_reach_[lane] = reduced * (1 + 0x1p-30);  // Boxes are summed in another order.
        tile_reach_[lane] = static_cast<float>(reduced * tree_.tiles().unit() * (1 + 0x1p-22));
    }
    float tile_reach(int lane) const { return tile_reach_[lane]; }
    void retire(int lane) { active_ &= ~simd::bit(lane); }

    /// Those of `lanes` whose reach touches the node's box.
    Mask reaching(Id node, Mask lanes) const { return (this->*reaching_)(node, lanes); }

    /// Bounds the distances from `lanes` to a leaf. The hits last until the next scan.
    VectorView<Hit> scan(Id leaf, Mask lanes) { return {hits_, (this->*scan_)(leaf, lanes)}; }

    /// Those of `candidates`, among a hit's points, that are truly within the reduced `limit`.
    Mask confirm(Id leaf, const Hit& hit, Mask candidates, double limit) const;

private:
    template <class G>
    Mask reaching_in(Id node, Mask lanes) const;
    template <class G>
    int scan_in(Id leaf, Mask lanes);
    template <class G>
    int shift_to(Id leaf, Mask lanes);
    template <class G, int Queries>
    void bound_distances(const float* tile, int first, int end);

    const KdTree& tree_;
    int dims_, stride_, size_ = 0;
    Mask active_ = 0;
    Mask (QueryBlock::*reaching_)(Id, Mask) const;
    int (QueryBlock::*scan_)(Id, Mask);

    // By lane.
    Array<double> points_, columns_, means_;
    alignas(64) double box_reach_[block_size];
    float tile_reach_[block_size];
    Id queries_[block_size];

    // By slot: the lanes of the current scan, side by side.
    Array<float> shifted_;
    float biases_[block_size];
    Hit hits_[block_size];
    alignas(64) float lower_bounds_[block_size][leaf_size];
};

}  // namespace starfold
