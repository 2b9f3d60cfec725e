#pragma once

#include <optional>

#include "hierarchy/pairs.hpp"
#include "linalg/panel.hpp"
#include "neighbors/space.hpp"

namespace starfold {

/// The distances between all pairs, stored once: row i holds those to the rows after it.
///
/// Rows start and end at multiples of `panel_rows` columns, so kernels need no remainder loops.
/// Their places at or before the diagonal hold infinity.
class Triangle {
public:
    /// The distances between coordinates of a space.
    Triangle(const Rows& coordinates, const Space& space, Job& job);
    /// The squared Euclidean distances in a frame.
    Triangle(const Rows& points, const Frame& frame, Job& job);
    /// A copy of checked distances or, given a scale, the squares of their products with it.
    Triangle(const Pairs& pairs, std::optional<double> scale, Job& job);

    static double bytes(Index rows) { return 4.0 * rows * (rows + 2 * panel_rows); }
    static Index first_column(Index i) { return (i + 1) / panel_rows * panel_rows; }

    Index size() const { return offsets_.size(); }
    Index end_column() const { return first_column(size() - 1 + panel_rows - 1); }

    /// To be indexed by column.
    double* row(Index i) { return values_.data() + offsets_[i]; }

private:
    explicit Triangle(Index rows);

    template <class Step, class Finish>
    void measure(const Rows& rows, const Frame& frame, const Step& step, const Finish& finish,
                 Job& job);
    void close_row(Index i) { std::fill(row(i) + first_column(i), row(i) + i + 1, infinity); }

    Array<Index> offsets_;
    Array<double> values_;
};

/// Merges the two nearest groups until one is left, and lists the merges. The triangle holds
/// squares if the method has centres, and so do the weights. It is overwritten.
Array<Edge> merge_by_distances(Triangle triangle, Linkage method, Job& job);

}  // namespace starfold
