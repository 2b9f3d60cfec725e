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

    static double bytes(Index rows) { return 4.0 * rows * (rows + 5 * panel_rows); }
    static void require_room(Index rows);
    static Index first_column(Index i) { return (i + 1) / panel_rows * panel_rows; }

    Index size() const { return offsets_.size(); }
    Index end_column() const { return first_column(size() - 1 + panel_rows - 1); }

    /// To be indexed by column.
    double* row(Index i) { return values_.data() + offsets_[i]; }

    /// Keeps only these rows, which ascend, and numbers them from 0. Each stays in its memory, and
    /// is then to be set anew.
    void keep(const Array<Id>& rows);
    /// Sets a row from the values at its columns after the diagonal.
    void set_row(Index i, const double* values);

private:
    explicit Triangle(Index rows);

    template <class Step, class Finish>
    void measure(const Rows& rows, const Frame& frame, const Step& step, const Finish& finish,
                 Job& job);
    void close_row(Index i) { std::fill(row(i) + first_column(i), row(i) + i + 1, infinity); }

    Array<Index> offsets_;
    Array<double> values_;
};

}  // namespace starfold
