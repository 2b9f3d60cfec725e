// The small dense problems of one patch.
#pragma once

#include "base/rows.hpp"
#include "spectral/eigenpairs.hpp"

namespace starfold {

/// The inner products of a patch's offsets from an origin, in a unit of their own, and what follows
/// from them. One thread keeps one of these for many patches.
class LocalGeometry {
public:
    explicit LocalGeometry(const Rows& points) : points_(points), origin_(column_count(points)) {}

    /// Takes the origin from row `origin` of `rows`.
    void measure(VectorView<Id> patch, const Rows& rows, Index origin);

    /// Moves the origin to the patch's mean.
    void center();

    double trace() const;

    /// Writes the weights, summing to 1, whose mean of the patch is nearest the origin, under a
    /// ridge of `regularization` times the trace.
    void barycentric_weights(double regularization, double* weights);

    /// The leading principal axes, as vectors over the patch. Scatters at the level of rounding are
    /// made zero.
    Eigenpairs axes(Index count, Job& job) const;

private:
    template <class T>
    void multiply_offsets(MatrixView<T> points, VectorView<Id> patch, double unit);

    double* row(Index i) { return products_.data() + i * stride_; }
    const double* row(Index i) const { return products_.data() + i * stride_; }

    const Rows& points_;
    Index size_ = 0, stride_ = 0;
    Array<double> origin_, offsets_, products_, factor_;
};

/// Rows in a block of work on patches of this size.
inline Index patch_grain(Index size, Index columns) {
    return 4 * grain_for(size * size * (size + columns) / 8 + 100) - 3;
}

}  // namespace starfold
