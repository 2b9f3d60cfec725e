#include "mixture/columns.hpp"

#include <cmath>

#include "base/select.hpp"

namespace starfold {
namespace {

constexpr Index sample_size = 256;
constexpr int gap_count = 64;
constexpr double narrowest = 1e-120;  // Precisions, and sums of them, must stay finite.

using Quantiles = std::array<double, gap_count + 1>;

/// Of the first `count` values, each of which comes from the row of the sample that `rows` names.
Quantiles quantiles_of(const double* values, const Id* rows, Index count, const double* weights) {
    Id order[sample_size];
    argsort(values, rows, count, order);
    double total = 0, passed = 0;
    for (Index i = 0; i < count; ++i) total += weights[rows[i]];
    Quantiles quantiles;
    Index next = 0;
    for (int q = 0; q <= gap_count; ++q) {
        const double level = total * (q + 0.5) / (gap_count + 1);
        while (next + 1 < count && passed + weights[rows[order[next]]] < level) {
            passed += weights[rows[order[next++]]];
        }
        quantiles[q] = values[order[next]];
    }
    return quantiles;
}

/// The lesser of two estimates: from the quartiles, and from the median gap between quantiles,
/// which is that within a group however far apart the groups are. Zero if all quantiles are equal.
double width_of(const Quantiles& quantiles) {
    double gaps[gap_count];
    int count = 0;
    for (int q = 0; q < gap_count; ++q) {
        if (quantiles[q + 1] > quantiles[q]) gaps[count++] = quantiles[q + 1] - quantiles[q];
    }
    if (count == 0) return 0;
    std::nth_element(gaps, gaps + count / 2, gaps + count);
    constexpr double density_at_quartile = 0.318, between_quartiles = 1.349;  // Of a unit Gaussian.
    const double local = gaps[count / 2] * gap_count * density_at_quartile;
    const double middle = quantiles[gap_count * 3 / 4] - quantiles[gap_count / 4];
    return std::min(local,
                    middle > 0 ? middle / between_quartiles : quantiles.back() - quantiles[0]);
}

}  // namespace

std::vector<Index> spaced_rows(const Observations& data, double total_weight, Index count) {
    const Index size = row_count(data.points);
    std::vector<Index> rows;
    Index row = 0;
    double passed = 0;
    for (Index i = 0; i < count; ++i) {
        // A place that wanders within its step cannot fall in with a period of the rows.
        const double level = total_weight * (i + std::fmod(0.5 + 0.618034 * i, 1.0)) / count;
        if (data.weights.size == 0) row = std::min(static_cast<Index>(level), size - 1);
        while (row + 1 < data.weights.size && passed + data.weights[row] <= level) {
            passed += data.weights[row++];
        }
        rows.push_back(row);
    }
    return rows;
}

Array<double> bounding_box(const Observations& data, Job& job) {
    const Index size = row_count(data.points), dims = column_count(data.points);
    Array<double> empty(2 * dims, infinity);
    std::fill_n(&empty[dims], dims, -infinity);
    const auto widen = [&](Array<double>& box, const double* low, const double* high) {
        for (Index j = 0; j < dims; ++j) {
            box[j] = simd::min(low[j], box[j]);  // In this order, NaN is passed over.
            box[dims + j] = simd::max(high[j], box[dims + j]);
        }
    };
    const auto box_of = [&](Index begin, Index end) {
        Array<double> box = empty, point(dims);
        for (Index row = begin; row < end; ++row) {
            if (weight_of(data.weights, row) == 0) continue;
            copy_seen(data, row, point.data());
            widen(box, point.data(), point.data());
        }
        return box;
    };
    return job.reduce(size, std::max(grain_for(dims), size / 256), empty, box_of,
                      [&](Array<double> box, const Array<double>& other) {
                          widen(box, &other[0], &other[dims]);
                          return box;
                      });
}

ColumnScales column_scales(const Observations& data, double total_weight, Job& job) {
    const Index size = row_count(data.points), dims = column_count(data.points);
    // A few rows all count, with their weights, so that their order does not matter.
    std::vector<Index> rows;
    for (Index row = 0; total_weight <= sample_size && row < size; ++row) {
        if (weight_of(data.weights, row) > 0) rows.push_back(row);
    }
    const bool all = !rows.empty() && rows.size() <= sample_size;
    if (!all) rows = spaced_rows(data, total_weight, sample_size);
    const Index count = rows.size();
    Array<double> sample(count * dims), weights(count);
    for (Index i = 0; i < count; ++i) {
        copy_seen(data, rows[i], &sample[i * dims]);
        weights[i] = all ? weight_of(data.weights, rows[i]) : 1;
    }

    ColumnScales scales{Array<double>(dims, 0.0), Array<double>(dims, 0.0)};
    job.for_each(dims, 16, [&](Index j) {
        double values[sample_size + select_padding] = {};
        Id sources[sample_size], seen = 0;
        for (Index i = 0; i < count; ++i) {
            values[seen] = sample[i * dims + j];
            sources[seen] = i;
            seen += !std::isnan(values[seen]);
        }
        if (seen == 0) return;
        const Quantiles quantiles = quantiles_of(values, sources, seen, weights.data());
        scales.medians[j] = quantiles[gap_count / 2];
        scales.widths[j] = width_of(quantiles);
    });

    // Where the sample shows no spread, rarer values may.
    Array<double> box;
    double least = infinity;
    for (Index j = 0; j < dims; ++j) {
        if (scales.widths[j] == 0) {
            if (box.empty()) box = bounding_box(data, job);
            require(box[j] <= box[dims + j], "column ", j, " is missing in every row");
            scales.medians[j] = std::clamp(scales.medians[j], box[j], box[dims + j]);
            scales.widths[j] = box[dims + j] - box[j];
        }
        if (scales.widths[j] > 0) least = std::min(least, scales.widths[j]);
    }
    for (double& width : scales.widths) {
        width = std::max(width > 0 ? width : least < infinity ? least : 1, narrowest);
    }
    return scales;
}

}  // namespace starfold
