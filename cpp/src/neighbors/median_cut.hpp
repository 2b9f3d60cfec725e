// Moving the lower rows of a node before the higher ones. Only row numbers move, so the cost does
// not grow with the number of columns.
#pragma once

#include "base/select.hpp"
#include "neighbors/tiles.hpp"

namespace starfold {

/// An axis, and the map that brings its values into the range of a float.
struct CutAxis {
    int number = 0;
    double origin = 0, scale = 1;

    template <class T>
    void fill_keys(MatrixView<T> points, const Id* rows, Index size, float* keys) const {
        const T* const column = points.data + number;
        for (Index i = 0; i < size; ++i) {
            keys[i] = static_cast<float>((column[rows[i] * points.cols] - origin) * scale);
        }
    }
};

/// Three lists of rows, by how their keys compare with a band of values.
struct CutSides {
    Id *lower, *tied, *higher;
    Index lower_count = 0, tied_count = 0, higher_count = 0;

    /// Appends the rows, in order. It writes whole vectors, but never ahead of what it has read.
    void add(const Id* rows, const float* keys, Index size, float low, float high) {
        CutSides sides = *this;
        for (Index i = 0; i < size; i += float_lanes) {
            const simd::Floats chunk = simd::load(keys + i);
            const simd::Ints chunk_rows = simd::load(rows + i);
            const simd::Mask valid = valid_lanes(size - i);
            const simd::Mask not_above = simd::at_most(chunk, simd::broadcast(high)),
                             not_below = simd::at_most(simd::broadcast(low), chunk);
            const auto append = [&](Id* list, Index& count, simd::Mask mask) {
                simd::store_packed(list + count, chunk_rows, mask & valid);
                count += simd::count(mask & valid);
            };
            append(sides.lower, sides.lower_count, ~not_below);
            append(sides.higher, sides.higher_count, ~not_above);
            append(sides.tied, sides.tied_count, not_above & not_below);
        }
        *this = sides;
    }
};

/// Scratch space for cuts. Work on the rows of some leaves takes the *room* of as many leaves.
class MedianCutter {
public:
    explicit MedianCutter(Index leaves)
        : keys_(leaves * per_leaf), scratch_(2 * keys_.size()), moved_(3 * keys_.size()) {}

    float* keys(Id room) { return &keys_[room * per_leaf]; }

    /// Of the keys in a room.
    float kth_key(Id room, Index size, Index k) {
        return kth_smallest(keys(room), size, k, &scratch_[2 * room * per_leaf]);
    }

    CutSides empty_sides(Id room, Index size) {
        Id* const first = &moved_[3 * room * per_leaf];
        return {first + 2 * (size + select_padding), first, first + size + select_padding};
    }

    /// Moves the `cut` rows with the lowest keys to the front. Ties go by the axis, by the other
    /// coordinates and then by row, which keeps identical points together, in row order.
    template <class T>
    void cut(MatrixView<T> points, Id* rows, Index size, Index cut, CutAxis axis, Id room) {
        CutSides sides = empty_sides(room, size);
        sides.lower = rows;
        Id* const tied = sides.tied;
        const auto divide = [&](const Id* source, Index count) {
            const float median = kth_key(room, count, cut - sides.lower_count);
            sides.add(source, keys(room), count, median, median);
        };
        divide(rows, size);
        // Rounded data have long runs of ties, so the first few columns are taken in vectors too.
        for (int last = axis.number, next = 0; sides.tied_count > 24; last = next++) {
            next += next == axis.number;
            const T* const first = points.row(tied[0]);
            const auto differs = [&](Id row) { return points.row(row)[last] != first[last]; };
            if (next >= std::min<Index>(points.cols, 4)) break;
            if (std::any_of(tied, tied + sides.tied_count, differs)) break;
            CutAxis{next, first[next], axis.scale}.fill_keys(points, tied, sides.tied_count,
                                                             keys(room));
            divide(tied, std::exchange(sides.tied_count, 0));
        }
        const auto comes_first = [&](Id a, Id b) {
            const T *p = points.row(a), *q = points.row(b);
            if (p[axis.number] != q[axis.number]) return p[axis.number] < q[axis.number];
            const auto [x, y] = std::mismatch(p, p + points.cols, q);
            return x == p + points.cols ? a < b : *x < *y;
        };
        std::nth_element(tied, tied + (cut - sides.lower_count), tied + sides.tied_count,
                         comes_first);
        std::copy_n(sides.higher, sides.higher_count,
                    std::copy_n(tied, sides.tied_count, rows + sides.lower_count));
    }

private:
    static constexpr Index per_leaf = leaf_size + select_padding;

    Array<float> keys_, scratch_;
    Array<Id> moved_;
};

}  // namespace starfold
