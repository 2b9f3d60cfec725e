#include "neighbors/tiles.hpp"

#include "linalg/panel.hpp"
#include "neighbors/codes.hpp"

namespace starfold {

static_assert(panel_rows == leaf_size);

Tiles::Tiles(const Rows& points, const Space& space, double typical_extent, Job& job)
    : dims_(space.dims()) {
    const auto reduced = [&](double x) { return space.norm() == Norm::euclidean ? x * x : x; };
    if (typical_extent > 0) scale_ = std::ldexp(1.0, -std::max(std::ilogb(typical_extent), -500));
    unit_ = reduced(scale_);
    // Two roundings an axis in the sum, and a generous count of those before and after it.
    error_ = (2 * dims_ + 48) * 0x1p-24;
    const Index plain_size = tile_size_ = Index{dims_ + 1} * leaf_size;
    if (dims_ >= codes::least_dims && space.with_geometry([](auto g) { return g.by_product; })) {
        error_ = std::max(error_, codes::error(dims_));
        tile_size_ = Index{codes::run_count(dims_) + 1} * leaf_size;
        pairs_size_ = Index{codes::pair_count(dims_)} * leaf_size;
    }
    // As |x| <= 2 |q| + 2 d, a lower bound L leaves d <= L + 6 e |q| + 4 e d.
    widening_ = 1 / (1 - 5 * error_);
    length_floor_ = 0x1p-80;
    for (int axis = 0; axis < dims_; ++axis) {
        const double period = space.periods()[axis] * scale_;
        periods_.push_back(static_cast<float>(period));
        if (period < infinity) length_floor_ += reduced(period * 0x1p-28);
    }

    const Index leaves = (row_count(points) + leaf_size - 1) / leaf_size;
    values_.resize(leaves * tile_size_);
    pairs_.resize(leaves * pairs_size_);
    centers_.resize(leaves * dims_);
    too_wide_.resize(leaves);
    if (is_coded())
        std::visit([&](auto view) { choose_anchors(view, space.periods(), job); }, points);
    job.for_blocks(leaves, grain_for(leaf_size * dims_), [&](Id begin, Id end) {
        Array<float> plain(is_coded() ? plain_size : 0);
        Frame frame{std::vector<double>(dims_)};
        for (Id leaf = begin; leaf < end; ++leaf) {
            float* const tile = is_coded() ? plain.data() : &values_[leaf * tile_size_];
            space.with_geometry([&](auto geometry) {
                std::visit(
                    [&](auto view) {
                        fill<decltype(geometry)>(leaf, view, space.periods(), frame, tile);
                    },
                    points);
            });
            if (is_coded()) encode(leaf, tile);
        }
    });
}

/// A median of three: one stray point must not cost the others their precision.
template <class T>
void Tiles::find_center(Id leaf, MatrixView<T> points) {
    const Index first = Index{leaf} * leaf_size, end = std::min(first + leaf_size, points.rows);
    const T *const a = points.row(first), *const b = points.row((first + end) / 2),
                   *const c = points.row(end - 1);
    double* const center = &centers_[Index{leaf} * dims_];
    for (Index axis = 0; axis < points.cols; ++axis) {
        center[axis] = simd::median(a[axis], b[axis], c[axis]);
    }
}

template <class T>
void Tiles::choose_anchors(MatrixView<T> points, const double* periods, Job& job) {
    const Id leaves = too_wide_.size();
    const auto square = [&](const auto* point, Index leaf) {
        return Geometry<Norm::euclidean, false>::exact(point, &centers_[leaf * dims_], periods,
                                                       dims_);
    };
    Array<double> spreads(leaves);
    job.for_each(leaves, grain_for(4 * dims_), [&](Id leaf) {
        find_center(leaf, points);
        const auto of_row = [&](Index i) {
            return square(points.row(std::min(Index{leaf} * leaf_size + i, points.rows - 1)), leaf);
        };
        spreads[leaf] = simd::median(of_row(8), of_row(24), of_row(48));
    });
    anchors_.resize(leaves);
    for (Id leaf = 0, last = 0; leaf < leaves; anchors_[leaf++] = last) {
        if (!(square(&centers_[Index{leaf} * dims_], last) <= 4 * spreads[leaf])) last = leaf;
    }
}

template <class G, class T>
void Tiles::fill(Id leaf, MatrixView<T> points, const double* periods, Frame& frame, float* tile) {
    const Index first = Index{leaf} * leaf_size, dims = dims_;
    const int count = std::min<Index>(leaf_size, points.rows - first);
    if (!is_coded()) find_center(leaf, points);
    std::copy_n(center(leaf), dims, frame.origin.begin());
    frame.scale = G::by_product ? -2 * scale_ : scale_;
    load_panel(points, first, count, frame, tile);
    for (Index axis = 0; axis < dims && G::periodic; ++axis) {
        for (int i = 0; i < count; ++i) {
            const double offset = points.row(first + i)[axis] - frame.origin[axis];
            tile[axis * leaf_size + i] = G::nearest_image(offset, periods[axis]) * scale_;
        }
    }

    double squares[leaf_size] = {};
    for (const float* column = tile; column < tile + dims * leaf_size; column += leaf_size) {
        for (int i = 0; i < leaf_size; ++i) squares[i] += double{column[i]} * column[i];
    }
    int too_far = 0;
    for (int i = 0; i < leaf_size; ++i) {
        const double square = G::by_product ? squares[i] / 4 : squares[i];
        tile[dims * leaf_size + i] = static_cast<float>(square * (1 - error_));
        too_far += square > too_long;
    }
    too_wide_[leaf] = too_far > 0;
    if (too_far) std::fill_n(tile, (dims + 1) * leaf_size, 0.0f);
}

void Tiles::encode(Id leaf, const float* tile) {
    float* steps = &values_[leaf * tile_size_];
    for (Index first = 0; first < dims_; first += codes::run, steps += leaf_size) {
        const int axes = std::min<Index>(codes::run, dims_ - first);
        std::int32_t* const pairs = &pairs_[leaf * pairs_size_ + first / 2 * leaf_size];
        for (int i = 0; i < leaf_size; i += simd::lanes<float>) {
            const auto value = [&](int axis) {
                return simd::load(tile + (first + axis) * leaf_size + i);
            };
            simd::store(steps + i, codes::encode(value, axes, pairs + i, leaf_size).steps);
        }
    }
    std::copy_n(tile + Index{dims_} * leaf_size, leaf_size, steps);
}

}  // namespace starfold
