#pragma once

#include "base/random.hpp"
#include "base/rows.hpp"
#include "base/simd.hpp"
#include "starfold/divisive.hpp"

namespace starfold {

/// A plane is a point on its first side, a normal and a level, as in DivisiveClusters.
inline Index plane_size(Index dims) { return 2 * dims + 1; }

/// Whether a row is on the plane's second side. Fitting and predicting share it, so they agree.
template <class T>
[[gnu::always_inline]] inline bool is_beyond(const T* row, const double* plane, Index dims) {
    simd::Doubles sums[2] = {};  // Taking turns, so that each need not wait for the last.
    simd::for_vectors(row, plane, dims, [&](Index j, simd::Doubles x, simd::Doubles point) {
        const auto normal = j + simd::lanes<double> <= dims
                                ? simd::load(plane + dims + j)
                                : simd::load_first(plane + dims + j, dims - j);
        sums[0] = std::exchange(sums[1], simd::fma(x - point, normal, sums[0]));
    });
    return simd::sum(sums[0] + sums[1]) > plane[2 * dims];
}

/// Splits groups of rows in two by 2-means. Each thread needs its own.
class Bisector {
public:
    struct Halves {
        Index first_size;
        double distance;  ///< Ward's.
    };

    /// `magnitude` is that of the largest value.
    Bisector(const Rows& points, double magnitude, Index restarts, Job& job);

    /// Whether a group is split by all threads, and so must not be split within a task.
    bool is_large(Index size) const { return size > 4 * grain_; }

    /// Moves the first half of two or more rows to the front. Each half keeps its order.
    Halves split(Id* rows, Index size, Random random);

    /// That of the last split.
    const std::vector<double>& plane() const { return plane_; }

private:
    bool seed(VectorView<Id> rows, Random random);
    double refine(VectorView<Id> rows);
    void assign(VectorView<Id> rows, bool afresh);
    double plane_between_means(Index size, double* plane) const;

    Rows points_;
    Index dims_, stride_, grain_, restarts_;
    double scale_;
    Job& job_;
    std::vector<double> plane_, next_plane_, best_plane_;
    /// For each side, `stride_` sums of its rows from the plane's point; then the second's size.
    Array<double> sums_, changes_;
    Array<double> weights_;
    Array<Id> sample_, moved_;
    Array<char> sides_;
};

}  // namespace starfold
