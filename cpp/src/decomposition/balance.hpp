#pragma once

#include "decomposition/score_solver.hpp"

namespace starfold {

/// Scales each column, and its errors with it, so that its typical error is the same as the
/// others'. The likelihood does not change, but one start and one floor then suit columns in any
/// units.
struct Balance {
    Balance(const NoisyRows& rows, Job& job);

    /// Sets `factors` and `unit`. A column that outweighs the rest so far as to get one of the
    /// `components` to itself is also scaled down, as if its error were a thousandth of its spread,
    /// or rounding would hide the others.
    void suit(Index components);

    void load(WeightedPanel& panel, const NoisyRows& rows, Index first, int count) const;

    Frame frame;  ///< About the weighted means.
    /// By column: its cells; the geometric mean of their weights; its spread, in such errors; and
    /// what multiplies its values in the frame.
    std::vector<double> counts, weights, spreads, factors;
    double unit = 1;  ///< A typical error, once balanced.
    double cells = 0, mean_weight = 0;
    Index live = 0;  ///< The columns that have a value.
};

}  // namespace starfold
