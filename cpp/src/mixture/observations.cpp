#include "mixture/observations.hpp"

#include <cmath>

#include "mixture/shape.hpp"

namespace starfold {
namespace {

constexpr double largest_value = 1e100;  // Weighted sums of squares must stay finite.

/// How far a covariance may be from valid, as a correlation: archives round them to float32.
constexpr double slack = 1e-5;

bool has_errors(const Observations& data) {
    return data.noise == Noise::covariances ||
           (data.noise == Noise::sigmas && row_count(data.errors) > 0);
}

/// What is wrong with a matrix among the cells in `seen`, if anything. Overwrites it.
const char* covariance_fault(double* matrix, Index dims, const std::vector<Index>& seen) {
    for (const Index a : seen) {
        if (!(matrix[a * dims + a] >= 0)) return "has a negative or missing variance";
        for (const Index b : seen) {
            if (b == a) break;
            const double below = matrix[a * dims + b], above = matrix[b * dims + a];
            if (!std::isfinite(below + above)) return "has a missing or infinite value";
            if (below == above) continue;
            const double scale = std::sqrt(matrix[a * dims + a]) * std::sqrt(matrix[b * dims + b]);
            if (std::abs(below - above) > slack * scale) return "is not symmetric";
        }
    }
    // Elimination leaves a positive pivot, or a zero one with nothing below it.
    for (const Index a : seen) matrix[a * dims + a] *= 1 + slack;
    for (auto j = seen.begin(); j != seen.end(); ++j) {
        const double pivot = matrix[*j * dims + *j], inverse = pivot > 0 ? 1 / pivot : 0;
        bool valid = pivot >= 0;
        for (auto a = j + 1; a != seen.end(); ++a) {
            const double value = matrix[*a * dims + *j], ratio = value * inverse;
            valid &= pivot > 0 || value == 0;
            for (auto b = j + 1; b <= a; ++b) {
                matrix[*a * dims + *b] -= ratio * matrix[*b * dims + *j];
            }
        }
        if (!valid) return "is not positive semi-definite";
    }
    return nullptr;
}

void check_covariances(const Observations& data, Index dims, Job& job) {
    job.for_blocks(
        row_count(data.points), grain_for(dims * dims * dims), [&](Index begin, Index end) {
            std::vector<double> point(dims), matrix(dims * dims);
            std::vector<Index> seen;
            for (Index row = begin; row < end; ++row) {
                copy_seen(data, row, point.data());
                copy_row(data.errors, row, matrix.data());
                seen.clear();
                for (Index j = 0; j < dims; ++j) {
                    if (!std::isnan(point[j])) seen.push_back(j);
                }
                if (const char* const fault = covariance_fault(matrix.data(), dims, seen)) {
                    throw std::invalid_argument(message("the covariance of row ", row, " ", fault));
                }
            }
        });
}

void check_sigmas(const Observations& data, Index dims, Job& job) {
    const auto check = [&](auto points, auto sigmas) {
        job.for_each(points.rows * dims, 8 * light_grain, [&](Index i) {
            if (sigmas.data[i] >= 0 || std::isnan(points.data[i])) return;
            throw std::invalid_argument(message("the error of row ", i / dims, ", column ",
                                                i % dims, " must be at least 0, but is ",
                                                sigmas.data[i]));
        });
    };
    std::visit(check, data.points, data.errors);
}

}  // namespace

void require_columns(const Rows& rows, Index dims) {
    require_shape(rows);
    require(column_count(rows) == dims, "the rows have ", column_count(rows),
            " columns, but the model has ", dims);
}

void check_observations(const Observations& data, Index dims, Job& job) {
    require_columns(data.points, dims);
    const Gaps gaps = data.noise == Noise::none ? Gaps::refused : Gaps::allowed;
    checked_magnitude(data.points, largest_value, job, gaps);
    if (!has_errors(data)) return;
    const bool correlated = data.noise == Noise::covariances;
    const Index rows = row_count(data.points), columns = correlated ? dims * dims : dims;
    require(row_count(data.errors) == rows && column_count(data.errors) == columns,
            "the errors must have ", rows, " rows of ", columns, " values");
    (correlated ? check_covariances : check_sigmas)(data, dims, job);
}

void copy_seen(const Observations& data, Index row, double* point) {
    copy_row(data.points, row, point);
    if (!has_errors(data)) return;
    const Index dims = column_count(data.points);
    const bool correlated = data.noise == Noise::covariances;
    const auto mark = [&](auto errors) {
        for (Index j = 0; j < dims; ++j) {
            const double error = errors.row(row)[correlated ? j * (dims + 1) : j];
            if ((correlated ? error : error * error) == infinity) point[j] = NAN;
        }
    };
    std::visit(mark, data.errors);
}

NoisyRows::NoisyRows(const Observations& data)
    : dims(column_count(data.points)),
      correlated(data.noise == Noise::covariances),
      data_(data),
      frame_(plain_frame(dims)),
      error_frame_(plain_frame(correlated ? dims * dims : dims)),
      values_(dims * panel_rows),
      seen_(dims * panel_rows),
      errors_(error_frame_.dims() * panel_rows, 0.0) {}

void NoisyRows::load(Index first, int count) {
    load_panel(data_.points, first, count, frame_, values_.data());
    if (has_errors(data_)) load_panel(data_.errors, first, count, error_frame_, errors_.data());
    const auto is_finite = [](simd::Doubles x) {
        return x < infinity ? simd::broadcast(1.0) : simd::Doubles{};
    };
    for (int i = 0; i < panel_rows; i += Bundle::rows) {
        for (Index a = 0; a < dims; ++a) {
            const Bundle point = value(a, i), error = variance(a, i);
            const Bundle square = correlated ? error : error * error;
            const Bundle known = each(is_finite, square + point);  // Not so for NaN.
            known.store(&seen_[a * panel_rows + i]);
            where_positive(known, point, 0).store(&values_[a * panel_rows + i]);
            where_positive(known, square, 0)
                .store(&errors_[(correlated ? a * (dims + 1) : a) * panel_rows + i]);
            for (Index b = 0; correlated && b < a; ++b) {
                const Bundle both = where_positive(known * seen(b, i), covariance(a, b, i), 0);
                both.store(&errors_[(a * dims + b) * panel_rows + i]);
                both.store(&errors_[(b * dims + a) * panel_rows + i]);
            }
        }
    }
}

}  // namespace starfold
