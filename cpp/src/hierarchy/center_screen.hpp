#pragma once

#include "linalg/products.hpp"
#include "neighbors/kd_tree.hpp"

namespace starfold {

/// A float32 copy of the leaves of a CenterTree. Its products bound the distances from below, as
/// those of Tiles do, in a quarter of the operations that measuring them takes.
class CenterScreen {
public:
    /// With fewer, a search visits so few leaves that most hold an improvement.
    static constexpr int least_dims = 10;

    explicit CenterScreen(const KdTree& tree)
        : dims_(tree.dims()),
          frame_{{}, tree.tiles().scale()},
          shrink_(1 - (2 * dims_ + 48) * 0x1p-24),
          values_(tree.leaf_count() * (dims_ + 2) * leaf_size) {
        const double* const center = tree.tiles().center(tree.leaf_count() / 2);
        frame_.origin.assign(center, center + dims_);
    }

    /// `center` has its coordinates, and then its lightness, `leaf_size` apart.
    void place(Id position, const double* center) {
        float* const own = &values_[at(position)];
        double square = 0;
        for (Index axis = 0; axis < dims_; ++axis) {
            const double x = frame_.to_frame(center[axis * leaf_size], axis);
            own[axis * leaf_size] = x;
            square += x * x;
        }
        const bool is_bounded = square <= Tiles::too_long;
        for (Index axis = 0; axis < dims_ && !is_bounded; ++axis) own[axis * leaf_size] = 0;
        own[dims_ * leaf_size] = is_bounded ? square * shrink_ - 0x1p-80 : -infinity;
        own[(dims_ + 1) * leaf_size] = center[dims_ * leaf_size];
    }

    void remove(Id position) { values_[at(position) + dims_ * leaf_size] = infinity; }

    /// Copies a group's dims + 2 values, for use as a query.
    void copy(Id position, float* query) const {
        for (Index i = 0; i < dims_ + 2; ++i) query[i] = values_[at(position) + i * leaf_size];
    }

    /// A bit for each query: whether some group of the leaf may cost less than its `costs`.
    template <int Queries>
    simd::Mask passes(const float* const (&queries)[Queries], const double* costs, Id leaf) const {
        constexpr int vectors = Queries == 1 ? 4 : tile_vectors;
        const float* const columns = &values_[at(leaf * leaf_size)];
        const float *const squares = columns + dims_ * leaf_size, *const lightnesses =
                                                                      squares + leaf_size;
        simd::Mask passed = 0;
        for (int start = 0; start < leaf_size; start += vectors * float_lanes) {
            simd::Floats sums[Queries][vectors] = {};
            sweep_tile(sums, queries, Strided<float>{columns + start, leaf_size}, dims_,
                       add_product);
            STARFOLD_UNROLLED_FOR (int q = 0; q < Queries; ++q) {
                const float cost = costs[q] * frame_.scale * frame_.scale * (1 + 0x1p-20);
                simd::Mask near = 0;
                STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                    const int i = start + v * float_lanes;
                    const simd::Floats both = simd::load(squares + i) + queries[q][dims_];
                    near |=
                        simd::at_most(simd::fma(sums[q][v], simd::broadcast(-2.0f), both),
                                      (simd::load(lightnesses + i) + queries[q][dims_ + 1]) * cost);
                }
                passed |= simd::Mask{near != 0} << q;
            }
        }
        return passed;
    }

private:
    Index at(Id position) const {
        return position / leaf_size * (dims_ + 2) * leaf_size + position % leaf_size;
    }

    Index dims_;
    Frame frame_;
    double shrink_;
    /// A leaf has a row an axis, one of squared lengths, rounded down, and one of lightnesses.
    Array<float> values_;
};

}  // namespace starfold
