#include "neural/reader.hpp"

#include <cmath>

#include "base/serial_job.hpp"

namespace starfold::neural {
namespace {

// In the model's units. Beyond these, float32 could not hold the squares of gradients.
constexpr double furthest = 1e6, largest_error = 1e12;

/// Stores the lanes that fit before `end`. Narrow rows thus take one store each, in turn.
template <class T>
void store_before(T* target, const T* end, simd::Doubles values) {
    if (end - target >= double_lanes) return simd::store_narrowed(target, values);
    for (int lane = 0; lane < end - target; ++lane) target[lane] = values[lane];
}

}  // namespace

void check_errors(const Rows& points, const Rows& errors) {
    require(!row_count(errors) || (row_count(errors) == row_count(points) &&
                                   column_count(errors) == column_count(points)),
            "the errors must have the shape of the points");
}

Scaler::Scaler(const Rows& points, const Rows& errors, const Autoencoder& model)
    : points_(points), errors_(errors), origins_(model.origins) {
    require(column_count(points) == model.widths[0], "the rows have ", column_count(points),
            " columns, but the model has ", model.widths[0]);
    check_errors(points, errors);
    for (const double scale : model.scales) factors_.push_back(scale > 0 ? 1 / scale : NAN);
    origins_.resize(simd::padded<double>(origins_.size()), 0.0);
    factors_.resize(origins_.size(), 0.0);
}

template <class T>
bool Scaler::read_plain(const T* cells, Index size, float* values, const float* end) const {
    const double *const origins = origins_.data(), *const factors = factors_.data();
    simd::Mask usual = simd::first_bits(double_lanes);
    const auto scaled = [&](Index j, simd::Doubles some) {
        some = (some - simd::load(origins + j)) * simd::load(factors + j);
        usual &= simd::at_most(simd::abs(some), simd::broadcast(furthest));
        return some;
    };
    Index j = 0;
    for (; j + double_lanes <= size; j += double_lanes)
        simd::store_narrowed(values + j, scaled(j, simd::load_widened(cells + j)));
    if (j < size) store_before(values + j, end, scaled(j, simd::load_first(cells + j, size - j)));
    return usual == simd::first_bits(double_lanes);
}

simd::Mask Scaler::read(Index first, Slab<float> values, Slab<float> variances) const {
    simd::Mask doubtful = 0;
    const float* const end = &values(values.rows - 1, values.cols);
    const auto scale = [&, has_errors = row_count(errors_) > 0](auto view) {
        for (int i = 0; i < values.rows; ++i) {
            if (has_errors || !read_plain(view.row(first + i), view.cols, &values(i, 0), end)) {
                read_doubtful(view, first + i, &values(i, 0), &variances(i, 0));
                doubtful |= simd::bit(i);
            }
        }
    };
    std::visit(scale, points_);
    return doubtful;
}

template <class T>
void Scaler::read_doubtful(MatrixView<T> points, Index row, float* values, float* variances) const {
    const T* const cells = points.row(row);
    const T* const sigmas =
        row_count(errors_) ? std::get<MatrixView<T>>(errors_).row(row) : nullptr;
    const double *const origins = origins_.data(), *const factors = factors_.data();
    bool too_large = false, bad_error = false;
    for (Index j = 0; j < points.cols; ++j) {
        const double value = (cells[j] - origins[j]) * factors[j];
        const double error = sigmas ? sigmas[j] * factors[j] : 0;
        const bool known = (value == value) & (error < largest_error);
        too_large |= std::abs(cells[j]) > max_magnitude;
        bad_error |= (value == value) & !(error >= 0);
        values[j] = known ? simd::min(simd::max(value, -furthest), furthest) : 0;
        variances[j] = known ? error * error : unknown;
    }
    require(!bad_error, "row ", row, " has a negative or missing error beside a value");
    for (Index j = 0; too_large && j < points.cols; ++j) {
        require(!(std::abs(cells[j]) > max_magnitude), "row ", row, ", column ", j, " is ",
                cells[j], ", but values must be finite and within +-", max_magnitude);
    }
}

template <class T>
void unscale(Slab<const float> values, const Autoencoder& model, T* rows) {
    const Index size = values.cols, whole = size / double_lanes * double_lanes;
    const double *const scales = model.scales.data(), *const origins = model.origins.data();
    const simd::Doubles last_scales = simd::load_first(scales + whole, size - whole),
                        last_origins = simd::load_first(origins + whole, size - whole);
    const T* const end = rows + values.rows * size;
    for (Index i = 0; i < values.rows; ++i, rows += size) {
        const auto some = [row = &values(i, 0)](Index j) { return simd::load_widened(row + j); };
        for (Index j = 0; j < whole; j += double_lanes)
            simd::store_narrowed(rows + j,
                                 some(j) * simd::load(scales + j) + simd::load(origins + j));
        if (whole < size) store_before(rows + whole, end, some(whole) * last_scales + last_origins);
    }
}

template void unscale(Slab<const float>, const Autoencoder&, float*);
template void unscale(Slab<const float>, const Autoencoder&, double*);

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
