#include "neighbors/query_block.hpp"

#include "linalg/panel.hpp"

namespace starfold {

QueryBlock::QueryBlock(const KdTree& tree)
    : tree_(tree),
      dims_(tree.dims()),
      points_((block_size + double_lanes) * dims_),  // Panels are read in whole vectors.
      fast_(dims_, tree.tiles().scale()),
      precise_(dims_, tree.tiles().scale()),
      shifted_(tree.tiles().is_coded() ? 0 : block_size * dims_),
      runs_(tree.tiles().is_coded() ? codes::run_count(dims_) : 0) {}

void QueryBlock::load(const Rows& source, const Id* queries, int count) {
    size_ = count;
    active_ = simd::first_bits(count);
    std::copy_n(queries, count, queries_);
    std::visit(
        [&](auto view) {
            for (int lane = 0; lane < count; ++lane) __builtin_prefetch(view.row(queries[lane]));
            for (int lane = 0; lane < count; ++lane) {
                const auto* const row = view.row(queries[lane]);
                for (Index axis = 0; axis < dims_; ++axis) points_[lane * dims_ + axis] = row[axis];
            }
        },
        source);
    for (Index axis = 0; axis < dims_; ++axis) {
        fast_.frame.origin[axis] =
            simd::median(point(0)[axis], point(count / 2)[axis], point(count - 1)[axis]);
    }
    std::fill_n(fast_.reach, block_size, infinity);
    std::fill_n(precise_.reach, block_size, infinity);
    fill(fast_);

    bool usable = tree_.space().with_geometry([&](auto geometry) {
        std::fill_n(fast_.blur, block_size, 0.0f);
        for (Index axis = 0; axis < dims_; ++axis) {
            const float* const column = &fast_.columns[axis * block_size];
            for (int first = 0; first < count; first += simd::lanes<float>) {
                const simd::Floats x = simd::load(column + first);
                simd::store(fast_.blur + first,
                            geometry.add(simd::load(fast_.blur + first), simd::abs(x)));
            }
        }
        return !geometry.periodic;  // A wrap round the box cancels digits.
    });
    float extent = 0;
    for (float& blur : fast_.blur) {
        extent = simd::max(extent, blur);
        blur *= 0x1p-22f;
    }
    usable &= extent <= Tiles::too_long;
    // 4,096 times the size of the block or of a typical leaf, which is 1.
    const double ratio = tree_.space().norm() == Norm::euclidean ? 0x1p24 : 0x1p12;
    too_far_ = ratio * (extent > 0 && extent < 1 ? extent : 1);
    in_doubles_ = !usable;
    if (in_doubles_) fill(precise_);
    choose_kernels();
}

template <class T>
void QueryBlock::fill(Scaled<T>& queries) {
    const MatrixView<double> points{points_.data(), block_size + double_lanes, dims_};
    load_panel(points, 0, size_, queries.frame, queries.columns.data());
}

void QueryBlock::use_doubles() {
    if (std::exchange(in_doubles_, true)) return;
    fill(precise_);
    choose_kernels();
}

}  // namespace starfold
