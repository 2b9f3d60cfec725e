#include "neighbors/kd_split.hpp"

#include <Eigen/Core>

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
        float* const keys = &keys_[room * room_per_leaf];
        if (cuts_ == Cuts::oblique) {
            oblique_keys(points_, rows, size, keys);
        } else {
            node.axis = axis_keys(rows, size, keys);
        }
        partition(rows, keys, size, Index{middle} * leaf_size - first, node.axis, room);
    }

    /// Returns the axis that the keys are taken from.
    int axis_keys(const Id* rows, Index size, float* keys) const {
        const Axis axis = most_varied_axis(rows, size);
        const T* const column = points_.data + axis.number;
        const Index stride = points_.cols;
        for (Index i = 0; i < size; ++i) {
            keys[i] = static_cast<float>((column[rows[i] * stride] - axis.origin) * axis.scale);
        }
        return axis.number;
    }

    /// An axis, and the map that brings its values into the range of a float.
    struct Axis {
        int number;
        double origin, scale;
    };

    Axis most_varied_axis(const Id* rows, Index size) const {
        const Index samples = std::min<Index>(size, size > 1024 ? 256 : 64);
        const auto point = [&](Index sample) {
            using Point = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>;
            return Point(points_.row(rows[sample * size / samples]), points_.cols);
        };
        const Eigen::ArrayXd origin = point(0).template cast<double>();
        Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(points_.cols), squares = sums;
        for (Index i = 1; i < samples; ++i) {
            sums += point(i).template cast<double>() - origin;
            squares += (point(i).template cast<double>() - origin).square();
        }
        int axis;
        const double scatter = (squares - sums * (sums / samples)).maxCoeff(&axis);
        return {axis, origin[axis], scatter > 0 ? 1 / std::sqrt(scatter) : 1};
    }

    /// Moves the `cut` rows that are lowest on the axis to the front.
    void partition(Id* rows, const float* keys, Index size, Index cut, int axis, Id room) {
        constexpr int width = simd::lanes<float>;
        const Index offset = 2 * room * room_per_leaf;
        const auto median = simd::broadcast(kth_smallest(keys, size, cut, &scratch_[offset]));
        Id* const higher = &moved_[offset];
        Id* const tied = higher + size + select_padding;
        Index lower_count = 0, higher_count = 0, tied_count = 0;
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
            append(rows, lower_count, ~high);
            append(higher, higher_count, ~low);
            append(tied, tied_count, low & high);
        }
        // Breaking ties by the other coordinates keeps identical points together, in row order.
        std::nth_element(tied, tied + (cut - lower_count), tied + tied_count, [&](Id a, Id b) {
            const T *p = points_.row(a), *q = points_.row(b);
            if (p[axis] != q[axis]) return p[axis] < q[axis];
            const auto [x, y] = std::mismatch(p, p + points_.cols, q);
            return x == p + points_.cols ? a < b : *x < *y;
        });
        std::copy_n(higher, higher_count, std::copy_n(tied, tied_count, rows + lower_count));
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
