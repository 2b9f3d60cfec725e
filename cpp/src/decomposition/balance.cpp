#include "decomposition/balance.hpp"

#include <array>
#include <cmath>

#include "base/exp_log.hpp"

namespace starfold {
namespace {

using simd::Doubles;

/// Three sums for each column j, of terms(j, weights, values) over its cells.
template <class Terms>
Array<double> column_sums(const WeightedRows& rows, const Frame& frame, Job& job,
                          const Terms& terms) {
    const Index dims = frame.dims();
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        WeightedPanel panel(dims);
        for_panels(begin, end, job, [&](Index first, int count) {
            panel.load(rows, first, count, frame);
            for (Index j = 0; j < dims; ++j) {
                Doubles parts[3] = {};
                for (int i = 0; i < panel_rows; i += simd::lanes<double>) {
                    const Doubles weight = simd::load(panel.weights.row(j) + i);
                    const std::array<Doubles, 3> found =
                        terms(j, weight, simd::load(panel.weighted.row(j) + i) / weight);
                    for (int t = 0; t < 3; ++t) parts[t] += weight > 0 ? found[t] : Doubles{};
                }
                for (int t = 0; t < 3; ++t) sums[3 * j + t] += simd::sum(parts[t]);
            }
        });
    };
    return job.sum(row_count(rows.values), panel_grain(32 * dims), 3 * dims, add_rows);
}

}  // namespace

Array<double> weight_sums(const WeightedRows& rows, const Frame& frame, Job& job) {
    if (rows.remote) return rows.remote->add(weight_sums, rows, frame, job);
    return column_sums(rows, frame, job, [](Index, Doubles weight, Doubles) {
        return std::array{Doubles{} + 1, simd::log(weight), weight};
    });
}

Array<double> share_sums(const WeightedRows& rows, const Frame& frame, VectorView<double> typical,
                         Job& job) {
    if (rows.remote) return rows.remote->add(share_sums, rows, frame, typical, job);
    return column_sums(rows, frame, job, [&](Index j, Doubles weight, Doubles x) {
        const Doubles share = simd::min(weight / typical[j], Doubles{} + 1);
        return std::array{share, share * x, share * x * x};
    });
}

Balance::Balance(const WeightedRows& rows, Frame first, Job& job) : frame(std::move(first)) {
    const Index dims = frame.dims();
    Array<double> sums = weight_sums(rows, frame, job);
    for (Index j = 0; j < dims; ++j) {
        counts.push_back(sums[3 * j]);
        weights.push_back(counts[j] ? std::exp(sums[3 * j + 1] / counts[j]) : 1);
        mean_weight += sums[3 * j + 2], cells += counts[j], live += counts[j] > 0;
    }
    require(live > 0, "X has no values: every cell, from column 0 on, is a gap");
    mean_weight /= cells;
    sums = share_sums(rows, frame, weights, job);
    for (Index j = 0; j < dims; ++j) {
        const double total = counts[j] ? sums[3 * j] : 1, mean = sums[3 * j + 1] / total;
        spreads.push_back(std::sqrt(std::max(sums[3 * j + 2] / total - mean * mean, 0.0)) *
                          std::sqrt(weights[j]));
        frame.origin[j] = counts[j] ? frame.from_frame(mean, j) : 0;
    }
}

void Balance::suit(Index components) {
    std::vector<double> ranked = spreads;
    ranked.erase(std::remove(ranked.begin(), ranked.end(), 0.0), ranked.end());
    std::sort(ranked.begin(), ranked.end(), std::greater{});
    if (ranked.empty()) ranked.push_back(1);
    const double most =
        std::min(ranked[0], 1e3 * ranked[std::min<Index>(components, ranked.size() - 1)]);
    unit = 1 / most;
    factors.resize(spreads.size());
    for (std::size_t j = 0; j < spreads.size(); ++j)
        factors[j] = std::sqrt(weights[j]) / std::max(most, spreads[j]);
}

void Balance::load(WeightedPanel& panel, const WeightedRows& rows, Index first, int count) const {
    panel.load(rows, first, count, frame, factors.data(), weights.data());
}

}  // namespace starfold
