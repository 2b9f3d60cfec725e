#include "neighbors/tiles.hpp"

#include "neighbors/codes.hpp"

namespace starfold {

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
    job.for_blocks(leaves, grain_for(leaf_size * dims_), [&](Id begin, Id end) {
        Array<float> plain(is_coded() ? plain_size : 0);
        for (Id leaf = begin; leaf < end; ++leaf) {
            float* const tile = is_coded() ? plain.data() : &values_[leaf * tile_size_];
            space.with_geometry([&](auto geometry) {
                std::visit(
                    [&](auto view) { fill<decltype(geometry)>(leaf, view, space.periods(), tile); },
                    points);
            });
            if (is_coded()) encode(leaf, tile);
        }
    });
}

template <class G, class T>
void Tiles::fill(Id leaf, MatrixView<T> points, const double* periods, float* tile) {
    const T* const first = points.row(Index{leaf} * leaf_size);
    const int count = std::min<Index>(leaf_size, points.rows - Index{leaf} * leaf_size);
    double* const center = &centers_[Index{leaf} * dims_];

    double column[leaf_size] = {}, squares[leaf_size] = {};
    for (int axis = 0; axis < dims_; ++axis) {
        for (int i = 0; i < count; ++i) column[i] = first[Index{i} * dims_ + axis];
        // A median of three: one stray point must not cost the others their precision.
        const double a = column[0], b = column[count / 2], c = column[count - 1];
        const double middle = center[axis] = simd::median(a, b, c);
        std::fill(column + count, column + leaf_size, middle);
        for (int i = 0; i < leaf_size; ++i) {
            const double x = G::nearest_image(column[i] - middle, periods[axis]) * scale_;
            tile[axis * leaf_size + i] = static_cast<float>(G::by_product ? -2 * x : x);
            squares[i] += x * x;
        }
    }
    int too_far = 0;
    for (int i = 0; i < leaf_size; ++i) {
        tile[dims_ * leaf_size + i] = static_cast<float>(squares[i] * (1 - error_));
        too_far += squares[i] > too_long;
    }
    too_wide_[leaf] = too_far > 0;
    if (too_far) std::fill_n(tile, (dims_ + 1) * leaf_size, 0.0f);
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
