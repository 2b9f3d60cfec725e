// Moments of single rows, with the lanes across the columns.
#pragma once

#include "mixture/panels.hpp"
#include "mixture/shape.hpp"

namespace starfold {

/// Adds `share` times a row's offsets from an anchor to `first`, and calls use(axis, offset).
template <class Use>
void add_offsets(const Rows& rows, Index row, const double* __restrict anchor, double share,
                 double* __restrict first, const Use& use) {
    const auto add = [&](auto view) {
        const auto* __restrict const point = view.row(row);
        for (Index j = 0; j < view.cols; ++j) {
            const double offset = point[j] - anchor[j];
            first[j] += share * offset;
            use(j, offset);
        }
    };
    std::visit(add, rows);
}

/// Adds the outer squares of rows to a triangle of sums, many at a time, as one product.
class Squares {
public:
    /// Enough rows to repay a pass over the sums, and few enough to stay in cache.
    static constexpr Index depth = 128;

    /// Takes over the scratch of `panels`.
    Squares(Panels& panels, double* sums, Job&);

    /// Where to write the next row.
    double* next_row() {
        if (count_ == depth) flush();
        return rows_ + count_++ * stride_;
    }

    /// Adds the rows that have been written.
    void flush();

private:
    Index dims_, stride_, count_ = 0;
    double *rows_, *sums_;
    Job& job_;
};

}  // namespace starfold
