#include "decomposition/weighted_sums.hpp"

#include <cmath>

#include "linalg/vectors.hpp"

namespace starfold {
namespace {

void add_moments(const WeightedPanel& panel, const ScoreSolver::Solution& solution, int height,
                 Dense<double>& moments, double noise, Slab<double> table) {
    const Index pairs = moments.rows, count = solution.scores.rows, dims = panel.weights.rows;
    double misfits[panel_rows];
    std::copy_n(panel.squares, panel_rows, misfits);
    for (Index a = 0; a < count; ++a) {
        const double* const s = solution.scores.row(a);
        for (Index b = 0; b <= a; ++b) {
            const double *const t = solution.scores.row(b), *const inverse =
                                                                solution.inverses.row(packed(a, b));
            double* const moment = moments.row(packed(a, b));
            for (int i = 0; i < panel_rows; ++i) moment[i] = s[i] * t[i] + noise * inverse[i];
        }
        std::copy_n(s, panel_rows, moments.row(packed(count, a)));
        for (int i = 0; i < panel_rows; ++i) misfits[i] -= s[i] * solution.sides.row(a)[i];
    }
    double* const ones = moments.row(pairs - 1);
    for (int i = 0; i < panel_rows; ++i) ones[i] = i < height;
    const Slab<const double> by_row = moments.all().transposed();
    multiply(table.part(0, 0, dims, pairs), Update::add, panel.weights.all(), by_row);
    multiply(table.part(0, pairs, dims, count + 1), Update::add, panel.weighted.all(),
             by_row.some_cols(packed(count), count + 1));
    for (Index p = 0; p < pairs; ++p) table(dims, p) += dot(moments.row(p), ones, panel_rows);
    table(dims, pairs) += dot(panel.squares, ones, panel_rows);
    table(dims, pairs + 1) +=
        dot(misfits, ones, panel_rows) / noise + dot(solution.log_determinants, ones, panel_rows);
}

}  // namespace

Source filled_rows(const WeightedRows& rows, const Balance& balance, Job& job) {
    if (rows.remote) return rows.remote->derive(filled_rows, rows, balance, job);
    const Index size = row_count(rows.values), dims = balance.frame.dims();
    Dense<float> filled(size, dims);
    job.for_blocks(size, panel_grain(32 * dims), [&](Index begin, Index end) {
        WeightedPanel panel(dims);
        for_panels(begin, end, job, [&](Index first, int height) {
            balance.load(panel, rows, first, height);
            for (Index j = 0; j < dims; ++j) {
                for (int i = 0; i < height; ++i) {
                    const double weight = panel.weights.row(j)[i];
                    const double x =
                        panel.weighted.row(j)[i] / std::sqrt(weight * std::max(weight, 1.0));
                    filled.row(first + i)[j] = weight > 0 ? std::clamp(x, -1e18, 1e18) : 0;
                }
            }
        });
    });
    Source source;
    source.points = source.keep(std::move(filled.values), dims);
    return source;
}

Array<double> step_sums(const WeightedRows& rows, const Balance& balance, VectorView<double> axes,
                        const std::vector<double>& ridges, double noise, Job& job) {
    if (rows.remote) return rows.remote->add(step_sums, rows, balance, axes, ridges, noise, job);
    const Index size = row_count(rows.values), dims = balance.frame.dims(), count = ridges.size();
    const ScoreSolver solver({axes.data, count, dims, dims}, ridges, job);
    const Index pairs = packed(count + 1), width = pairs + count + 1;
    const Index grain = panel_grain(width * (dims + 2 * count)) +
                        std::min<Index>(size / 8, 1024) / panel_rows * panel_rows;
    return job.sum(size, grain, (dims + 1) * width, [&](Index begin, Index end, double* part) {
        WeightedPanel panel(dims);
        ScoreSolver::Solution solution(count);
        Dense<double> moments(pairs, panel_rows);
        for_panels(begin, end, job, [&](Index first, int height) {
            balance.load(panel, rows, first, height);
            solver.solve(panel, true, solution);
            add_moments(panel, solution, height, moments, noise, {part, dims + 1, width, width});
            if (dims * width > 10000) job.checkpoint();
        });
    });
}

}  // namespace starfold
