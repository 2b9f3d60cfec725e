#pragma once

#include "decomposition/score_solver.hpp"

namespace starfold {

/// Scales each column, and its errors with it, so that its typical error is the same as the
/// others'. The likelihood does not change, but one start and one floor then suit columns in any
/// units.
struct Balance {
    Balance() = default;
    Balance(const WeightedRows& rows, Frame first, Job& job);

    /// Sets `factors` and `unit`. A column that outweighs the rest so far as to get one of the
    /// `components` to itself is also scaled down, as if its error were a thousandth of its spread,
    /// or rounding would hide the others.
    void suit(Index components);

    void load(WeightedPanel& panel, const WeightedRows& rows, Index first, int count) const;

    Frame frame;  ///< About the weighted means.
    /// By column: its cells; the geometric mean of their weights; its spread, in such errors; and
    /// what multiplies its values in the frame.
    std::vector<double> counts, weights, spreads, factors;
    double unit = 1;  ///< A typical error, once balanced.
    double cells = 0, mean_weight = 0;
    Index live = 0;  ///< The columns that have a value.
};

/// Only what `load` reads.
template <>
struct Wire<Balance> {
    static void put(Question& question, const Balance& balance) {
        put_all(question, balance.frame, balance.factors, balance.weights);
    }
    static Balance take(Hearing& hearing) {
        Balance balance;
        take_all(hearing, balance.frame, balance.factors, balance.weights);
        return balance;
    }
};

/// For each column: its cells, and the sums of their log w and w.
Array<double> weight_sums(const WeightedRows&, const Frame&, Job&);

/// For each column, the sums of s, s x and s x^2. The share s is w over the `typical` one but at
/// most 1, so that a few tiny errors decide nothing.
Array<double> share_sums(const WeightedRows&, const Frame&, VectorView<double> typical, Job&);

}  // namespace starfold
