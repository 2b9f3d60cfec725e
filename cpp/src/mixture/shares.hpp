// From a table of log densities to each row's *shares*: its weight, divided among the components.
#pragma once

#include "base/exp_log.hpp"
#include "linalg/panel.hpp"

namespace starfold {

/// In a fit, a share under e^-46, or 1e-20, of a row's largest is zero. No sum could show it, its
/// products might be subnormal, and with many columns most shares can then be skipped.
inline constexpr double negligible = -46;

/// Of each row of a panel.
struct RowScores {
    double log_densities[panel_rows];
    double entropies[panel_rows];
};

/// Turns the table's `classes` columns into shares. Those under e^cutoff of the largest are zero.
inline void to_shares(double* table, Index classes, const double* weights, double cutoff,
                      RowScores& scores) {
    using simd::Doubles;
    constexpr int lanes = simd::lanes<double>, group = simd::registers / 8;
    for (int first = 0; first < panel_rows; first += group * lanes) {
        const auto each = [&](const auto& body) {
            for (Index c = 0; c < classes; ++c) {
                STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v) {
                    body(v, table + c * panel_rows + first + v * lanes);
                }
            }
        };
        Doubles tops[group], sums[group] = {}, logs[group] = {}, scales[group];
        STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v) tops[v] = simd::broadcast(-infinity);
        each([&](int v, double* cell) { tops[v] = simd::max(tops[v], simd::load(cell)); });
        each([&](int v, double* cell) {
            const Doubles below = simd::load(cell) - tops[v];
            const Doubles ratio = below < cutoff ? Doubles{} : simd::exp(below);
            sums[v] += ratio;
            logs[v] = simd::fma(ratio, below, logs[v]);
            simd::store(cell, ratio);
        });
        STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v) {
            const int i = first + v * lanes;
            const Doubles log_sum = simd::log(sums[v]), inverse = 1 / sums[v];
            simd::store(scores.log_densities + i, tops[v] + log_sum);
            simd::store(scores.entropies + i, log_sum - logs[v] * inverse);
            scales[v] = simd::load(weights + i) * inverse;
        }
        each([&](int v, double* cell) { simd::store(cell, simd::load(cell) * scales[v]); });
    }
}

/// The same, with a weight of 1 for every row.
inline void to_probabilities(double* table, Index classes, double cutoff, RowScores& scores) {
    double ones[panel_rows];
    std::fill_n(ones, panel_rows, 1.0);
    to_shares(table, classes, ones, cutoff, scores);
}

}  // namespace starfold
