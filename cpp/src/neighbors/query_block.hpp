#pragma once

#include "neighbors/codes.hpp"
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

/// The nodes of a fan that are within reach of some query, nearest first.
struct Reached {
    int count;
    int places[fan_size];  ///< In the fan.
    Mask lanes[fan_size];
};

/// A block's queries in one run of axes; see codes.hpp.
struct alignas(64) QueryRun {
    std::int32_t pairs[codes::run / 2][block_size];
    float steps[block_size];
};

/// Nearby queries that walk the tree together, one a lane, each with its own reach.
/// It holds the two kernels of every search: queries against a fan's boxes, and against a tile.
///
/// Both start from float32 coordinates, taken from a point among the queries. They change to
/// double if a reach is so short that rounding blurs it, or so long that nearby boxes all seem
/// equally far: either happens between distant clumps.
class QueryBlock {
public:
    explicit QueryBlock(const KdTree& tree);

    const KdTree& tree() const { return tree_; }
    int size() const { return size_; }
    /// The lanes that are still searching.
    Mask active() const { return active_; }
    /// The caller's number for the query in a lane.
    Id query(int lane) const { return queries_[lane]; }
    const double* point(int lane) const { return &points_[lane * dims_]; }

    /// Replaces the queries with these rows of `source`, all with unlimited reach.
    void load(const Rows& source, const Id* queries, int count);

    /// Limits a lane to points within this reduced distance.
    void set_reach(int lane, double reduced) {
        set_tile_reach(lane, reduced * tree_.tiles().unit());
    }

    /// The same, in the tiles' unit.
    void set_tile_reach(int lane, double reach) {
        precise_.reach[lane] = reach * (1 + tree_.tiles().error() * 0x1p-28) + 0x1p-1000;
        fast_.reach[lane] = static_cast<float>(reach * (1 + 0x1p-22));
        const bool too_near = reach < 16 * fast_.blur[lane] + 0x1p-70f;
        if (__builtin_expect(too_near || (reach > too_far_ && reach < infinity), false))
            use_doubles();
    }
    float tile_reach(int lane) const { return fast_.reach[lane]; }
    void retire(int lane) { active_ &= ~simd::bit(lane); }

    /// Tests `lanes` against the fan's nodes at the places in `wanted`.
    Reached reach(Id fan, Mask lanes, Mask wanted) { return (this->*reach_)(fan, lanes, wanted); }

    /// Bounds the distances from `lanes` to a leaf. The hits last until the next scan.
    VectorView<Hit> scan(Id leaf, Mask lanes) { return {hits_, (this->*scan_)(leaf, lanes)}; }

    /// Of the last scan, for a lane that was in it.
    const float* lower_bounds(int lane) const { return lower_bounds_[lane]; }
    /// The lanes whose reach is at least their value in `bounds`.
    Mask reaching(const float* bounds) const {
        return simd::mask_of_64<float>([&](int i) {
            return simd::at_most(simd::load(bounds + i), simd::load(fast_.reach + i));
        });
    }

    /// Those of `candidates`, among a hit's points, that are truly within the reduced `limit`.
    Mask confirm(Id leaf, const Hit& hit, Mask candidates, double limit) const;

private:
    /// The queries in the tiles' scale, in one precision.
    template <class T>
    struct Scaled {
        Scaled(Index dims, double scale)
            : frame{std::vector<double>(dims), scale},
              columns(block_size * dims),
              boxes(2 * fan_size * dims) {}

        Frame frame;
        Array<T> columns;  ///< block_size values an axis.
        Array<T> boxes;    ///< Those of the current fan.
        alignas(64) T reach[block_size] = {};
        /// How far rounding the query can move a reduced distance, beyond the tiles' error.
        alignas(64) T blur[block_size] = {};
    };

    template <class T>
    Scaled<T>& scaled() {
        if constexpr (std::is_same_v<T, float>) {
            return fast_;
        } else {
            return precise_;
        }
    }
    template <class T>
    void fill(Scaled<T>& queries);
    void use_doubles();
    void choose_kernels() {
        encoded_ = 0;
        choose_fan_kernel();
        choose_tile_kernel();
    }

    // In fan_kernel.cpp.
    void choose_fan_kernel();
    template <class G, class T>
    Reached reach_in(Id fan, Mask lanes, Mask wanted);

    // In tile_kernel.cpp.
    void choose_tile_kernel();
    template <class G, class T>
    int scan_in(Id leaf, Mask lanes);
    int take_powers(Id leaf, int hits);
    template <class G, class T>
    void shift_to(Id leaf, Mask lanes);
    template <class G, int Queries>
    Hit* bound_distances(Id leaf, Mask& lanes, Hit* hits);

    // In coded_kernel.cpp.
    template <class T>
    void encode(const double* center, int first_lane);
    int scan_codes(Id leaf, Mask lanes);

    const KdTree& tree_;
    Index dims_;
    int size_ = 0;
    Mask active_ = 0;
    bool in_doubles_ = false;
    double too_far_ = 0;
    Reached (QueryBlock::*reach_)(Id, Mask, Mask) = nullptr;
    int (QueryBlock::*scan_)(Id, Mask) = nullptr;

    Id queries_[block_size];
    Array<double> points_;
    Scaled<float> fast_;
    Scaled<double> precise_;

    // Of the current scan: the queries from the leaf's centre, by column, and what came of them.
    Array<float> shifted_;
    Array<QueryRun> runs_;  // In its place, if the leaves are coded: the lanes `encoded_` from
    Mask encoded_ = 0;      // the centre of `anchor_`.
    Id anchor_ = 0;
    alignas(64) float lengths_[block_size], biases_[block_size], margins_[block_size];
    alignas(64) float lower_bounds_[block_size][leaf_size];
    Hit hits_[block_size + 1];
};

}  // namespace starfold
