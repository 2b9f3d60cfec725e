#pragma once

#include "linalg/frame.hpp"
#include "neighbors/space.hpp"

namespace starfold {

inline constexpr int leaf_size = 64;  // One bit of a Mask a point.

/// A float32 or 16-bit copy of each leaf, by column, for bounding distances many at a time.
///
/// Coordinates are taken from a centre near the leaf and scaled to about 1, so neither an offset
/// nor the units cost precision. In the tiles' unit, the true reduced distance between a query q
/// and a point x, both from that centre, is within e (|q| + |x|) of the computed one, where |.| is
/// the reduced length and e is error(). Searches keep whatever these bounds cannot rule out, and
/// measure that in double.
class Tiles {
public:
    /// Reduced lengths beyond this could overflow. Such a query or leaf gets no bounds.
    static constexpr double too_long = 0x1p100;

    Tiles() = default;
    Tiles(const Rows& points, const Space& space, double typical_extent, Job& job);

    /// One row of leaf_size values an axis, then a row of squared lengths, rounded down.
    /// For Geometry::by_product, the coordinates are times -2.
    /// If is_coded(), the rows of the axes give way to one row of steps a run; see codes.hpp.
    const float* tile(Id leaf) const { return &values_[leaf * tile_size_]; }

    /// Whether the coordinates are kept as 16-bit codes, in one row for each pair of axes.
    bool is_coded() const { return pairs_size_ > 0; }
    const std::int32_t* pairs(Id leaf) const { return &pairs_[leaf * pairs_size_]; }

    void prefetch(Id leaf) const {
        simd::prefetch(tile(leaf), tile_size_);
        if (is_coded()) simd::prefetch(pairs(leaf), pairs_size_);
    }

    /// The leaf whose centre this one uses. Coded leaves share one wherever that costs little
    /// precision, so that queries are encoded once for all of them.
    Id anchor(Id leaf) const { return is_coded() ? anchors_[leaf] : leaf; }
    const double* center(Id leaf) const { return &centers_[Index{anchor(leaf)} * dims_]; }
    bool is_too_wide(Id leaf) const { return too_wide_[leaf]; }
    const float* periods() const { return periods_.data(); }

    /// What coordinates, and reduced distances, are multiplied by.
    double scale() const { return scale_; }
    double unit() const { return unit_; }
    double error() const { return error_; }
    /// Added to |q|, to cover underflow and the rounding of a wrap round the box.
    double length_floor() const { return length_floor_; }

    /// An upper bound on the distance, from a lower bound and the slack that came with it.
    double upper_bound(double lower, double slack) const { return (lower + slack) * widening_; }
    /// The greatest lower bound whose upper bound is within `limit`.
    double surely_within(double limit, double slack) const { return limit / widening_ - slack; }

private:
    template <class T>
    void find_center(Id leaf, MatrixView<T> points);
    template <class T>
    void choose_anchors(MatrixView<T> points, const double* periods, Job& job);
    template <class G, class T>
    void fill(Id leaf, MatrixView<T> points, const double* periods, Frame& frame, float* tile);
    void encode(Id leaf, const float* tile);

    int dims_ = 0;
    Index tile_size_ = 0, pairs_size_ = 0;
    double scale_ = 1, unit_ = 1, error_ = 0, widening_ = 1, length_floor_ = 0;
    Array<float> values_, periods_;
    Array<std::int32_t> pairs_;
    Array<double> centers_;
    Array<Id> anchors_;
    Array<char> too_wide_;
};

}  // namespace starfold
