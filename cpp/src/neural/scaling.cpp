// The units in which a network sees its columns.
#include <cmath>

#include "base/quantile.hpp"
#include "neural/columns.hpp"
#include "neural/reader.hpp"

namespace starfold::neural {
namespace {

constexpr Index sample_size = 127;

template <class T>
Column sample_column(MatrixView<T> points, MatrixView<T> errors, Index j) {
    std::vector<double> values, sigmas;
    const Index stride = (points.rows + sample_size - 1) / sample_size;
    for (Index first = 0; first < stride && 2 * values.size() < sample_size; ++first) {
        for (Index i = first; i < points.rows; i += stride) {
            if (std::isnan(points.row(i)[j]) || (errors.rows && std::isinf(errors.row(i)[j])))
                continue;
            values.push_back(points.row(i)[j]);
            if (errors.rows && errors.row(i)[j] > 0) sigmas.push_back(errors.row(i)[j]);
        }
    }
    if (values.empty()) return {};
    const Index size = values.size(), ranks[] = {size / 20, size / 2, 19 * size / 20};
    settle_ranks(values.data(), 0, size, ranks, ranks + 3);
    return {true, values[ranks[1]], sigmas.empty() ? 1e300 : quantile(sigmas, 0.25),
            values[ranks[2]] - values[ranks[0]]};
}

template <class T>
void find_moments(MatrixView<T> points, MatrixView<T> errors, double unit,
                  std::vector<Column>& columns, Job& job) {
    const Index size = points.cols;
    std::vector<double> origins, good, reaches;
    for (const Column& column : columns) {
        origins.push_back(column.origin), good.push_back(column.good_error);
        reaches.push_back(column.reach);
    }
    const auto add = [&](Index begin, Index end, double* __restrict sums) {
        std::vector<double> weights(size + 1), offsets(size + 1);
        double *const w = weights.data(), *const x = offsets.data(), factor = 1 / unit;
        for (Index i = begin; i < end; ++i) {
            const T* const row = points.row(i);
            for (Index j = 0; j < size; ++j) {
                const double offset = row[j] - origins[j];
                const bool counts = std::abs(offset) < reaches[j];
                w[j] = counts ? 1 : 0, x[j] = counts ? offset * factor : 0;
            }
            for (Index j = 0; errors.rows && j < size; ++j) {
                const double ratio = good[j] / simd::max<double>(errors.row(i)[j], good[j]);
                w[j] *= ratio > 0 ? ratio * ratio : 0;
            }
            for (Index j = 0; j < size; ++j) sums[j] += w[j];
            for (Index j = 0; j < size; ++j) sums[size + j] += w[j] * x[j];
            for (Index j = 0; j < size; ++j) sums[2 * size + j] += w[j] * x[j] * x[j];
            for (Index j = 0; j < size; ++j) sums[3 * size + j] += w[j] * w[j + 1];
            for (Index j = 0; j < size; ++j)
                sums[4 * size + j] += w[j] * w[j + 1] * x[j] * x[j + 1];
        }
    };
    const Array<double> sums = job.sum(points.rows, grain_for(size) + 64, 5 * size, add);
    const auto mean = [&](int moment, int weight, Index j) {
        const double total = j < size ? sums[weight * size + j] : 0;
        return total > 0 ? sums[moment * size + j] / total : 0;
    };
    for (Index j = 0; j < size; ++j) {
        columns[j].variance = std::max(mean(2, 0, j) - mean(1, 0, j) * mean(1, 0, j), 0.0);
        columns[j].covariance = mean(4, 3, j) - mean(1, 0, j) * mean(1, 0, j + 1);
    }
}

/// Pixels are many and vary with their neighbours, and none that matters dwarfs the next, as a
/// change of unit would.
bool look_like_pixels(const std::vector<Column>& columns) {
    double variance = 0, covariance = 0, largest = 0;
    for (const Column& column : columns) {
        variance += column.variance, covariance += column.covariance;
        largest = std::max(largest, column.variance);
    }
    const auto is_cliff = [&](const Column& a, const Column& b) {
        const auto [low, high] = std::minmax(a.variance, b.variance);
        return high > largest / 100 && low > 0 && low < high / 1e4;
    };
    return columns.size() >= 16 && covariance > variance / 4 &&
           std::adjacent_find(columns.begin(), columns.end(), is_cliff) == columns.end();
}

}  // namespace

std::vector<Column> sample_columns(const Rows& points, const Rows& errors, Job& job) {
    check_errors(points, errors);
    std::vector<Column> columns(column_count(points));
    const auto sample = [&](auto view) {
        const auto sigmas = std::get<decltype(view)>(errors);
        job.for_each(view.cols, 64, [&](Index j) { columns[j] = sample_column(view, sigmas, j); });
    };
    std::visit(sample, points);
    return columns;
}

void add_moments(const Rows& points, const Rows& errors, double unit, std::vector<Column>& columns,
                 Job& job) {
    const auto find = [&](auto view) {
        find_moments(view, std::get<decltype(view)>(errors), unit, columns, job);
    };
    std::visit(find, points);
}

bool share_a_scale(const std::vector<Column>& columns, ColumnScaling scaling) {
    return scaling == ColumnScaling::automatic ? look_like_pixels(columns)
                                               : scaling == ColumnScaling::shared;
}

void find_scaling(const Rows& points, const Rows& errors, ColumnScaling scaling, Autoencoder& model,
                  Job& job) {
    const double magnitude = checked_magnitude(points, max_magnitude, job, Gaps::allowed);
    const double unit = std::ldexp(1.0, std::ilogb(std::max(magnitude, 1e-300)));
    std::vector<Column> columns = sample_columns(points, errors, job);
    add_moments(points, errors, unit, columns, job);

    double total = 0, live = 0;
    for (const Column& column : columns) total += column.variance, live += column.has_values;
    require(live > 0, "column 0 has no values, nor has any other");
    const double typical = total > 0 ? std::sqrt(total / live) * unit : magnitude ? magnitude : 1;
    const bool shared = share_a_scale(columns, scaling);
    for (const Column& column : columns) {
        const double scale =
            shared || !column.variance ? typical : std::sqrt(column.variance) * unit;
        model.origins.push_back(column.origin);
        model.scales.push_back(column.has_values ? std::max(scale, 1e-300) : 0);
    }
}

}  // namespace starfold::neural
