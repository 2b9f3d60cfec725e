#include "neighbors/kd_split.hpp"

#include "base/select.hpp"
#include "neighbors/oblique_keys.hpp"

namespace starfold {
namespace {

using Node = KdTree::Node;

/// Only row numbers move, so the cost does not grow with the number of columns.
template <class T>
class Splitter {
public:
    Splitter(MatrixView<T> points, Cuts cuts, Array<Node>& nodes, Array<Id>& rows)
        : points_(points), cuts_(cuts), nodes_(nodes), rows_(rows) {}

    void run(Job& job) {
        const Id leaves = (points_.rows + leaf_size - 1) / leaf_size;
        nodes_.resize(2 * leaves - 1);
        nodes_[0] = {0, leaves, 0, 0, false, 0};
        rows_.resize(Index{leaves} * leaf_size);
        job.for_each(rows_.size(), 4 * light_grain, [&](Index i) { rows_[i] = i; });
        keys_.resize(leaves * room_per_leaf);
        scratch_.resize(2 * keys_.size());
        moved_.resize(2 * keys_.size());

        // Level by level while nodes are large; then whole subtrees, which stay in cache.
        const auto leaves_in = [&](Id node) {
            return nodes_[node].end_leaf - nodes_[node].first_leaf;
        };
        std::vector<Id> level{0}, next;
        for (; leaves_in(level[0]) > 128; level.swap(next)) {
            job.run(level.size(), [&](Index i) { split(level[i], nodes_[level[i]].first_leaf); });
            next.clear();
            for (const Id node : level) next.insert(next.end(), {node + 1, nodes_[node].right});
        }
        job.run(level.size(), [&](Index i) { split_down(level[i], nodes_[level[i]].first_leaf); });
    }

private:
    static constexpr Index room_per_leaf = leaf_size + select_padding;

    void split_down(Id node, Id room) {
        if (nodes_[node].is_leaf()) return;
        split(node, room);
        split_down(node + 1, room);
        split_down(nodes_[node].right, room);
    }

    /// Works in the scratch space from leaf number `room` on.
    void split(Id number, Id room) {
        Node& node = nodes_[number];
        const Id middle = (node.first_leaf + node.end_leaf) / 2;
        node.right = number + 2 * (middle - node.first_leaf);
        nodes_[number + 1] = {node.first_leaf, middle, 0, 0, false, 0};
        nodes_[node.right] = {middle, node.end_leaf, 0, 0, false, 0};

        const Index first = Index{node.first_leaf} * leaf_size;
        const Index size = std::min(points_.rows, Index{node.end_leaf} * leaf_size) - first;
        Id* const rows = &rows_[first];
        const Index cut = Index{middle} * leaf_size - first;
        if (cuts_ == Cuts::oblique) {
            oblique_keys(points_, rows, size, &keys_[room * room_per_leaf]);
            return partition(rows, size, cut, {0, 0, 1}, room);
        }
        const Axis axis = most_varied_axis(rows, size);
        node.axis = axis.number;
        axis_keys(axis, rows, size, room);
        partition(rows, size, cut, axis, room);
    }

    /// An axis, and the map that brings its values into the range of a float.
    struct Axis {
        int number;
        double origin, scale;
    };

    void axis_keys(Axis axis, const Id* rows, Index size, Id room) {
        float* const keys = &keys_[room * room_per_leaf];
        const T* const column = points_.data + axis.number;
        const Index stride = points_.cols;
        for (Index i = 0; i < size; ++i) {
            keys[i] = static_cast<float>((column[rows[i] * stride] - axis.origin) * axis.scale);
        }
    }

    Axis most_varied_axis(const Id* rows, Index size) const {
        constexpr int width = simd::lanes<double>;
        const int halvings = size > 1024 ? 8 : 6, samples = 1 << halvings;
        Index best = 0;
        double most = 0;
        for (Index first = 0; first < points_.cols; first += width) {
            const int axes = std::min<Index>(width, points_.cols - first);
            const auto point = [&](Index sample) {
                return load_axes(points_.row(rows[sample * size >> halvings]) + first, axes);
            };
            simd::Doubles origin = point(0), sums = {}, squares = {};
            for (int i = 1; i < samples; ++i) {
                const simd::Doubles offset = point(i) - origin;
                sums += offset;
                squares += offset * offset;
            }
            const simd::Doubles scatters = squares - sums * (sums / static_cast<double>(samples));
            for (int i = 0; i < axes; ++i) {
                if (scatters[i] > most) most = scatters[i], best = first + i;
            }
        }
        return {int(best), points_.row(rows[0])[best], most > 0 ? 1 / std::sqrt(most) : 1};
    }

    /// Rows on their way to either side of a cut. The lower ones go straight to their places.
    struct Sides {
        Id *lower, *tied, *higher;
        Index lower_count = 0, tied_count = 0, higher_count = 0;
    };

    /// Moves the `cut` lowest rows to the front. Ties on the axis go by the other coordinates and
    /// then by row, which keeps identical points together, in row order.
    void partition(Id* rows, Index size, Index cut, Axis axis, Id room) {
        Id* const moved = &moved_[2 * room * room_per_leaf];
        Sides sides{rows, moved, moved + size + select_padding};
        Id* const tied = sides.tied;
        divide(rows, size, cut, room, sides);
        // Rounded data have long runs of ties, so the first few columns are taken in vectors too.
        for (int last = axis.number, next = 0; sides.tied_count > 24; last = next++) {
            next += next == axis.number;
            const T* const first = points_.row(tied[0]);
            const auto differs = [&](Id row) { return points_.row(row)[last] != first[last]; };
            if (next >= std::min<Index>(points_.cols, 4)) break;
            if (std::any_of(tied, tied + sides.tied_count, differs)) break;
            axis_keys({next, first[next], axis.scale}, tied, sides.tied_count, room);
            divide(tied, std::exchange(sides.tied_count, 0), cut, room, sides);
        }
        const auto comes_first = [&](Id a, Id b) {
            const T *p = points_.row(a), *q = points_.row(b);
            if (p[axis.number] != q[axis.number]) return p[axis.number] < q[axis.number];
            const auto [x, y] = std::mismatch(p, p + points_.cols, q);
            return x == p + points_.cols ? a < b : *x < *y;
        };
        std::nth_element(tied, tied + (cut - sides.lower_count), tied + sides.tied_count,
                         comes_first);
        std::copy_n(sides.higher, sides.higher_count,
                    std::copy_n(tied, sides.tied_count, rows + sides.lower_count));
    }

    /// Adds the rows to the sides, by how their keys compare with the one at the cut.
    void divide(const Id* rows, Index size, Index cut, Id room, Sides& result) {
        constexpr int width = simd::lanes<float>;
        Sides sides = result;
        const float* const keys = &keys_[room * room_per_leaf];
        const auto median = simd::broadcast(
            kth_smallest(keys, size, cut - sides.lower_count, &scratch_[2 * room * room_per_leaf]));
        for (Index i = 0; i < size; i += width) {
            const simd::Floats chunk = simd::load(keys + i);
            const simd::Ints chunk_rows = simd::load(rows + i);
            const simd::Mask valid = simd::first_bits(std::min<Index>(size - i, width));
            const simd::Mask low = simd::at_most(chunk, median),
                             high = simd::at_most(median, chunk);
            const auto append = [&](Id* list, Index& count, simd::Mask mask) {
                simd::store_packed(list + count, chunk_rows, mask & valid);
                count += simd::count(mask & valid);
            };
            append(sides.lower, sides.lower_count, ~high);
            append(sides.higher, sides.higher_count, ~low);
            append(sides.tied, sides.tied_count, low & high);
        }
        result = sides;
    }

    MatrixView<T> points_;
    Cuts cuts_;
    Array<Node>& nodes_;
    Array<Id>& rows_;
    Array<float> keys_, scratch_;
    Array<Id> moved_;
};

}  // namespace

void split_into_leaves(const Rows& points, Array<Node>& nodes, Array<Id>& rows, Job& job,
                       Cuts cuts) {
    std::visit([&](auto view) { Splitter(view, cuts, nodes, rows).run(job); }, points);
}

}  // namespace starfold
