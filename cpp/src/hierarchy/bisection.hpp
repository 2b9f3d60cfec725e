#pragma once

#include "base/random.hpp"
#include "base/rows.hpp"
#include "base/simd.hpp"

namespace starfold {

/// A plane is a point on its first side, a normal and a level, as in DivisiveClusters.
inline Index plane_size(Index dims) { return 2 * dims + 1; }

/// Lanes whose sum exceeds the level if a row is on the plane's second side. Fitting and predicting
/// share it, so they agree. Calls see(offsets) on the row less the plane's point.
template <class T, class See>
[[gnu::always_inline]] inline simd::Doubles along_normal(const T* row, const double* plane,
                                                         Index dims, const See& see) {
    simd::Doubles sums[2] = {};  // Taking turns, so that each need not wait for the last.
    simd::for_vectors(row, plane, dims, [&](Index j, simd::Doubles x, simd::Doubles point) {
        const auto normal = j + simd::lanes<double> <= dims
                                ? simd::load(plane + dims + j)
                                : simd::load_first(plane + dims + j, dims - j);
        sums[0] = std::exchange(sums[1], simd::fma(x - point, normal, sums[0]));
        see(x - point);
    });
    return sums[0] + sums[1];
}

/// One run of 2-means on some rows. A step is `assign` on each block, from any threads, and then
/// `advance`; so many runs can share the threads. It can be begun again, and keeps its memory.
///
/// When the plane's unit normal moves by a and its level by b, a row at r from its point moves
/// against it by at most a r + b, and so by (r + R) max(a, b / R) for any radius R. The sum of
/// those maxima is the plane's *path*, and a row is read again only once that could have reached
/// it.
class Bisection {
public:
    /// Where a run has come to, from which another can go on.
    struct Start {
        Array<double> plane;
        double radius;
    };

    /// `magnitude` is that of the largest value.
    Bisection(const Rows& points, double magnitude);

    /// Starts from the plane midway between two rows drawn as by k-means++.
    void begin(VectorView<Id> rows, Random random);
    void begin(VectorView<Id> rows, const Start& start);

    bool is_settled() const { return is_settled_; }
    Index blocks() const { return blocks_; }
    void assign(Index block);
    void advance();

    /// Ward's, between the sides; zero if the rows are all the same.
    double distance() const { return distance_; }
    const Start& reached() const { return now_; }

    Index block_start(Index block) const { return std::min(block * grain_, rows_.size); }
    /// Each row's side, and how many of a block's are on the second.
    const char* sides() const { return sides_.data(); }
    Index beyond(Index block) const { return parts_[block * part_size() + 2 * stride_]; }

private:
    struct Timer {
        float deadline;  ///< The path at which the row is to be read again.
        float lever;     ///< (r + R) / R. The plane keeps its point, so this is measured once.
    };

    Index part_size() const { return 2 * stride_ + 8; }  // No two blocks share a cache line.
    void reset(VectorView<Id> rows);
    template <bool IsShort, bool IsFirst, class T>
    void visit(MatrixView<T> points, const Id* places, Index count, double* sums);
    void turn_to_next_plane();
    double plane_between_means(Index size, double* plane) const;

    Rows points_;
    Index dims_, stride_;
    double scale_;
    VectorView<Id> rows_;
    Index grain_ = 0, blocks_ = 0;
    int steps_ = 0;
    bool is_settled_ = true, is_going_back_ = false;
    double distance_ = 0;
    Start now_;
    Array<double> next_plane_;
    double path_ = 0, normal_length_ = 0;
    /// For each side, `stride_` sums of its rows from the plane's point; then the second's size.
    Array<double> sums_;
    Array<double> parts_;  // What each block has added to those in this step.
    Array<double> weights_;
    Array<char> sides_;
    Array<Timer> timers_;
};

}  // namespace starfold
