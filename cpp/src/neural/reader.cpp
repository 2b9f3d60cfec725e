#include "neural/reader.hpp"

#include <cmath>

#include "base/serial_job.hpp"

namespace starfold::neural {
namespace {

// In the model's units. Beyond these, float32 could not hold the squares of gradients.
constexpr double furthest = 1e6, largest_error = 1e12;

}  // namespace

void check_errors(const Rows& points, const Rows& errors) {
    require(!row_count(errors) || (row_count(errors) == row_count(points) &&
                                   column_count(errors) == column_count(points)),
            "the errors must have the shape of the points");
}

Scaler::Scaler(const Rows& points, const Rows& errors, const Autoencoder& model)
    : points_(points), errors_(errors), origins_(model.origins.data()) {
    require(column_count(points) == model.widths[0], "the rows have ", column_count(points),
            " columns, but the model has ", model.widths[0]);
    check_errors(points, errors);
    for (const double scale : model.scales) factors_.push_back(scale > 0 ? 1 / scale : NAN);
}

bool Scaler::read(Index row, float* values, float* variances) const {
    const auto scale = [&](auto view) {
        const auto* const cells = view.row(row);
        const double *const origins = origins_, *const factors = factors_.data();
        const Index size = view.cols;
        const auto* const sigmas =
            row_count(errors_) ? std::get<decltype(view)>(errors_).row(row) : nullptr;
        if (!sigmas) {
            int unusual = 0;
            for (Index j = 0; j < size; ++j) {
                values[j] = (cells[j] - origins[j]) * factors[j];
                unusual |= !(std::abs(values[j]) <= float{furthest});
            }
            if (!unusual) return false;
        }
        bool too_large = false, bad_error = false;
        for (Index j = 0; j < size; ++j) {
            const double value = (cells[j] - origins[j]) * factors[j];
            const double error = sigmas ? sigmas[j] * factors[j] : 0;
            const bool known = (value == value) & (error < largest_error);
            too_large |= std::abs(cells[j]) > max_magnitude;
            bad_error |= (value == value) & !(error >= 0);
            values[j] = known ? simd::min(simd::max(value, -furthest), furthest) : 0;
            variances[j] = known ? error * error : unknown;
        }
        require(!bad_error, "row ", row, " has a negative or missing error beside a value");
        for (Index j = 0; too_large && j < size; ++j) {
            require(!(std::abs(cells[j]) > max_magnitude), "row ", row, ", column ", j, " is ",
                    cells[j], ", but values must be finite and within +-", max_magnitude);
        }
        return true;
    };
    return std::visit(scale, points_);
}

Slab<const double> Filler::axes() const {
    const Index columns = model_.widths[0];
    return {model_.axes.data(), static_cast<Index>(model_.variances.size()), columns, columns};
}

const ScoreSolver& Filler::solver() const {
    std::call_once(made_, [&] {
        std::vector<double> ridges;
        for (const double variance : model_.variances)
            ridges.push_back(model_.leftover /
                             std::max(variance - model_.leftover, 1e-6 * model_.leftover));
        SerialJob serial(job_);
        solver_.emplace(axes(), ridges, serial);
    });
    return *solver_;
}

void Filler::fill(Slab<float> values, Slab<const float> variances, simd::Mask doubtful,
                  Room& room) const {
    if (!doubtful) return;
    const Index columns = model_.widths[0];
    if (!room.panel) room.panel.emplace(columns), room.expected = {values.rows, columns};
    WeightedPanel& panel = *room.panel;
    // The floor matters if the errors are all overstated, and so only say which cells are better.
    const float harmless = std::max(model_.leftover, model_.error_floor);
    const auto trust = [&](Index i, Index j) {
        return harmless / simd::max(variances(i, j), harmless);
    };
    std::fill_n(panel.cells, panel_rows, 0.0);
    for (Index j = 0; j < columns; ++j) {
        double *const weights = panel.weights.row(j), *const weighted = panel.weighted.row(j);
        std::fill_n(weights, panel_rows, 0.0), std::fill_n(weighted, panel_rows, 0.0);
        simd::for_bits(doubtful, [&](int i) {
            weights[i] = trust(i, j);
            weighted[i] = weights[i] * (values(i, j) - model_.mean[j]);
        });
    }
    ScoreSolver::Solution solution(axes().rows);
    solver().solve(panel, true, solution);
    multiply(room.expected.all().some_rows(0, values.rows), Update::assign,
             solution.scores.all().transposed().some_rows(0, values.rows), axes());
    simd::for_bits(doubtful, [&](int i) {
        const double *const expected = room.expected.row(i), *const mean = model_.mean.data();
        for (Index j = 0; j < columns; ++j)
            values(i, j) += (1 - trust(i, j)) * (expected[j] + mean[j] - values(i, j));
    });
}

}  // namespace starfold::neural
