#pragma once

#include "base/simd.hpp"
#include "mixture/panels.hpp"
#include "mixture/shape.hpp"

namespace starfold {

/// Whether a vector for each of a component's sums would stay in cache.
inline bool fits_lanes(Shape shape) { return shape.second_size() <= 600; }

/// Adds the counts and moments of one block's exact rows to its sums.
///
/// Where a component has a share of many of a panel's rows, each lane takes a row. Otherwise, and
/// always if the columns are many, it adds just its own rows, and the lanes take the columns.
class Moments {
public:
    Moments(Shape, const double* anchors, double* sums, Job&);

    void add(Panels&, const double* shares);

    /// The sums are complete only after this.
    void finish(Panels&);

private:
    struct Share {
        Index row;
        double amount;
    };

    Index lane_sum_count() const { return 1 + shape_.dims + shape_.second_size(); }
    void add_panel(Panels&, const double* shares, Index component);
    void add_row(Panels&, Share, Index component);
    void add_queue(Panels&, Index component);

    Shape shape_;
    const double* anchors_;
    double* sums_;
    Job& job_;
    /// For each component that has needed them: its count and then, by column, its moments.
    std::vector<Array<simd::Doubles>> lane_sums_;
    std::vector<std::vector<Share>> queues_;
    Array<simd::Doubles> offsets_;
};

}  // namespace starfold
