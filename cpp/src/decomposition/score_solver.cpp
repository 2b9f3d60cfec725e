#include "decomposition/score_solver.hpp"

#include <numeric>

#include "base/exp_log.hpp"

namespace starfold {
namespace {

using simd::Doubles;

}  // namespace

// By the sweep operator, which leaves minus the inverse once every pivot has been swept.
void solve_panel(Dense<double>& matrices, const Dense<double>& sides, Dense<double>& solutions,
                 double* log_determinants) {
    const Index size = sides.rows;
    Array<Doubles> room(matrices.rows + 2 * size);
    Doubles *const cells = room.data(), *const column = cells + matrices.rows,
                   *const floors = column + size;
    const auto cell = [&](Index i, Index j) -> Doubles& {
        return cells[packed(std::max(i, j), std::min(i, j))];
    };
    for (int lane = 0; lane < panel_rows; lane += double_lanes) {
        for (Index i = 0; i < matrices.rows; ++i) cells[i] = simd::load(matrices.row(i) + lane);
        for (Index i = 0; i < size; ++i) floors[i] = 1e-13 * cell(i, i) + 1e-290;
        Doubles logs = simd::load(log_determinants + lane);
        for (Index p = 0; p < size; ++p) {
            const Doubles pivot = simd::max(cell(p, p), floors[p]);
            const Doubles inverse = pivot > floors[p] ? 1 / pivot : Doubles{};
            logs += simd::log(pivot);
            for (Index i = 0; i < size; ++i) column[i] = cell(i, p);
            for (Index i = 0; i < size; ++i) {
                const Doubles factor = -column[i] * inverse;
                Doubles* const row = cells + packed(i);
                for (Index j = 0; j <= i; ++j) row[j] = simd::fma(factor, column[j], row[j]);
            }
            for (Index i = 0; i < size; ++i) cell(i, p) = column[i] * inverse;
            cell(p, p) = -inverse;
        }
        simd::store(log_determinants + lane, logs);
        for (Index i = 0; i < matrices.rows; ++i) simd::store(matrices.row(i) + lane, -cells[i]);
        for (Index i = 0; i < size; ++i) {
            Doubles sum{};
            for (Index j = 0; j < size; ++j) sum -= cell(i, j) * simd::load(sides.row(j) + lane);
            simd::store(solutions.row(i) + lane, sum);
        }
    }
}

WeightedRows::WeightedRows(const Rows& points, const Rows& sigmas, Job& job)
    : values(points), errors(sigmas) {
    if (!has_errors()) return;
    const Index size = row_count(values), dims = column_count(values);
    require(row_count(errors) == size && column_count(errors) == dims,
            "the errors must have the shape of the points");
    const auto check = [&](auto view) {
        const auto* const cells = std::get<decltype(view)>(errors).data;
        job.for_blocks(size * dims, 8 * light_grain, [&](Index begin, Index end) {
            int bad = 0;
            for (Index i = begin; i < end; ++i) bad += !(cells[i] > 0) & !std::isnan(view.data[i]);
            require(!bad,
                    "X_err must be above zero wherever X has a value, as an error of zero would "
                    "be an infinite weight. Mask those cells, or give them errors");
        });
    };
    std::visit(check, values);
}

void WeightedPanel::load(const WeightedRows& rows, const Id* picks, int count, const Frame& frame,
                         const double* factors, const double* typical) {
    gather_panel(rows.values, picks, count, frame, weighted.row(0));
    if (rows.has_errors()) {
        gather_panel(rows.errors, picks, count,
                     Frame{std::vector<double>(frame.dims()), frame.scale}, weights.row(0));
    }
    double used[panel_rows];
    for (int i = 0; i < panel_rows; ++i) used[i] = i < count, squares[i] = cells[i] = 0;
    for (Index j = 0; j < weights.rows; ++j) {
        const double factor = factors ? factors[j] : 1, share = typical ? 1 / typical[j] : 1;
        for (int lane = 0; lane < panel_rows; lane += double_lanes) {
            Doubles x = simd::load(weighted.row(j) + lane) * factor;
            Doubles weight = simd::load(used + lane) * share;
            if (rows.has_errors()) {
                const Doubles error = simd::load(weights.row(j) + lane);
                weight /= error * error + 1e-200;
            }
            weight = x == x ? weight : Doubles{};
            x = weight > 0 ? x : Doubles{};
            simd::store(weights.row(j) + lane, weight);
            simd::store(weighted.row(j) + lane, weight * x);
            simd::store(squares + lane, simd::fma(weight * x, x, simd::load(squares + lane)));
            const Doubles before = simd::load(cells + lane);
            simd::store(cells + lane, weight > 0 ? before + 1 : before);
        }
    }
}

void WeightedPanel::load(const WeightedRows& rows, Index first, int count, const Frame& frame,
                         const double* factors, const double* typical) {
    Id picks[panel_rows];
    std::iota(picks, picks + panel_rows, first);
    load(rows, picks, count, frame, factors, typical);
}

ScoreSolver::ScoreSolver(Slab<const double> components, std::vector<double> ridges, Job& job)
    : components_(components), ridges_(std::move(ridges)) {
    require(components.rows <= max_weighted_components,
            "with errors or gaps, n_components must be at most ", max_weighted_components,
            ", but is ", components.rows);
    require_memory(100.0 * packed(components.rows) * components.cols, "the normal equations",
                   "ask for fewer components");
    pairs_ = Dense<double>(packed(components.rows), components.cols);
    job.for_each(components.rows, grain_for(components.rows * components.cols), [&](Index a) {
        for (Index b = 0; b <= a; ++b) {
            const double* const x = &components(a, 0);
            std::transform(x, x + pairs_.cols, &components(b, 0), pairs_.row(packed(a, b)),
                           std::multiplies{});
        }
    });
}

void ScoreSolver::solve(const WeightedPanel& panel, bool shrinks_all, Solution& solution) const {
    multiply(solution.inverses.all(), Update::assign, pairs_.all(), panel.weights.all());
    multiply(solution.sides.all(), Update::assign, components_, panel.weighted.all());
    const double complete = shrinks_all ? infinity : components_.cols;
    for (Index a = 0; a < components_.rows; ++a) {
        double* const diagonal = solution.inverses.row(packed(a, a));
        const double ridge = ridges_[a];
        for (int i = 0; i < panel_rows; ++i) diagonal[i] += panel.cells[i] < complete ? ridge : 0;
    }
    std::fill_n(solution.log_determinants, panel_rows, 0.0);
    solve_panel(solution.inverses, solution.sides, solution.scores, solution.log_determinants);
}

}  // namespace starfold
