#include "neighbors/kd_tree.hpp"

#include "neighbors/kd_split.hpp"

namespace starfold {
namespace {

/// The median extent of the leaves that have one, or else the root's: the scale of the distances
/// that searches compare.
double typical_extent(const KdTree& tree) {
    const auto extent_of = [&](Id node) {
        const double* box = tree.box(node);
        double extent = 0;
        for (int i = 0; i < tree.dims(); ++i) {
            extent = simd::max(extent, box[tree.dims() + i] - box[i]);
        }
        return extent;
    };
    std::vector<double> extents;
    for (Id leaf = 0; leaf < tree.leaf_count(); leaf += tree.leaf_count() / 64 + 1) {
        const double extent = extent_of(tree.node_of_leaf(leaf));
        if (extent > 0) extents.push_back(extent);
    }
    if (extents.empty()) return extent_of(0);
    std::nth_element(extents.begin(), extents.begin() + extents.size() / 2, extents.end());
    return extents[extents.size() / 2];
}

/// Reorders a leaf's rows so that identical points follow each other, and returns its twins.
template <class T>
simd::Mask group_twins(MatrixView<T> source, Id* rows, int count) {
    alignas(64) Id marks[leaf_size] = {};
    for (int i = 0; i < count; ++i) marks[i] = fingerprint(source.row(rows[i]), source.cols);
    simd::Mask repeated = 0;
    for (int i = 0; i < count; ++i) {
        repeated |= simd::matches_of_64(marks, marks[i]) & ~simd::bit(i);
    }
    if (!(repeated & simd::first_bits(count))) return 0;

    // Each row's place is the number before it: by mark, and then by row.
    alignas(64) Id unsorted[leaf_size] = {};
    std::copy_n(rows, count, unsorted);
    for (int i = 0; i < count; ++i) {
        const auto not_after = [&](const Id* values) {
            return simd::mask_of_64<Id>([&](int j) {
                return simd::at_most(simd::load(values + j), simd::broadcast(values[i]));
            });
        };
        const simd::Mask later = simd::matches_of_64(marks, marks[i]) & ~not_after(unsorted);
        rows[simd::count(not_after(marks) & ~later & simd::first_bits(count)) - 1] = unsorted[i];
    }
    simd::Mask twins = 0;
    for (int i = 1; i < count; ++i) {
        const T* const point = source.row(rows[i]);
        twins |= simd::Mask{std::equal(point, point + source.cols, source.row(rows[i - 1]))} << i;
    }
    return twins;
}

/// Copies some rows of the source, and fills in their box.
template <class T>
void copy_and_bound(MatrixView<T> source, const Id* rows, int count, T* copy, double* box) {
    constexpr int width = simd::lanes<double>;
    const Index dims = source.cols;
    if (dims < 8) {
        for (Index axis = 0; axis < dims; ++axis) {
            for (int i = 0; i < count; ++i) copy[i * dims + axis] = source.row(rows[i])[axis];
        }
    } else {
        for (int i = 0; i < count; ++i) std::copy_n(source.row(rows[i]), dims, copy + i * dims);
    }
    for (Index first = 0; first < dims; first += width) {
        const int axes = std::min<Index>(width, dims - first);
        simd::Doubles low = simd::broadcast(infinity), high = -low;
        for (int i = 0; i < count; ++i) {
            const simd::Doubles point = load_axes(source.row(rows[i]) + first, axes);
            low = simd::min(low, point);
            high = simd::max(high, point);
        }
        for (int i = 0; i < axes; ++i) box[first + i] = low[i], box[dims + first + i] = high[i];
    }
}

}  // namespace

KdTree::KdTree(const Rows& points, const SearchOptions& options, Job& job, Cuts cuts)
    : space_(points, options, job), method_(options.method), size_(row_count(points)) {
    job.stage("Indexing");
    {
        const Coordinates source = space_.embed(points, job);
        split_into_leaves(source.rows, nodes_, rows_, job, cuts);
        leaf_nodes_.resize(leaf_count());
        for (Id i = 0; i < node_count(); ++i) leaf_nodes_[nodes_[i].first_leaf] = i;
        std::visit([&](auto view) { gather(view, job); }, source.rows);
    }
    fans_ = Fans(*this, job);
    tiles_ = Tiles(points_, space_, typical_extent(*this), job);
}

/// Copies the points into leaf order, and bounds the nodes.
template <class T>
void KdTree::gather(MatrixView<T> source, Job& job) {
    const Index d = dims();
    T* const points = storage_.emplace<Array<T>>(size_ * d).data();
    points_ = MatrixView<T>{points, size_, d};
    twins_.resize(leaf_count());
    boxes_.resize(2 * d * node_count());
    const auto box = [&](Id node) { return &boxes_[2 * d * node]; };

    const auto mark_pile = [&](Id node) {
        nodes_[node].is_pile = std::equal(box(node), box(node) + d, box(node) + d);
    };
    const auto of_leaf = [&](Id node, Id leaf) {
        const Id first = leaf * leaf_size, end = first + points_in(leaf);
        for (Id i = first; i < end; ++i) {
            simd::prefetch(source.row(rows_[i]), std::min<Index>(d, 16));
        }
        twins_[leaf] = group_twins(source, &rows_[first], end - first);
        copy_and_bound(source, &rows_[first], end - first, points + first * d, box(node));
        mark_pile(node);
    };
    const auto of_parent = [&](Id node, Id left, Id right) {
        double* const both = box(node);
        for (Index i = 0; i < d; ++i) both[i] = simd::min(box(left)[i], box(right)[i]);
        for (Index i = d; i < 2 * d; ++i) both[i] = simd::max(box(left)[i], box(right)[i]);
        const int axis = nodes_[node].axis;
        nodes_[node].split = (box(left)[d + axis] + box(right)[axis]) / 2;
        mark_pile(node);
    };
    summarize(job, d, of_leaf, of_parent);
}

}  // namespace starfold
