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

Array<double> empty_box(Index dims) {
    Array<double> box(2 * dims, infinity);
    std::fill_n(&box[dims], dims, -infinity);
    return box;
}

void widen(Array<double>& box, const double* low, const double* high) {
    const Index dims = box.size() / 2;
    for (Index j = 0; j < dims; ++j) {
        box[j] = simd::min(low[j], box[j]);  // In this order, NaN is passed over.
        box[dims + j] = simd::max(high[j], box[dims + j]);
    }
}

}  // namespace

Array<double> check_part(const Source& data, Job& job) {
    if (data.remote) return data.remote->join(check_part, data, job);
    check_observations(data, data.dims(), job);
    return {};
}

std::vector<Index> spaced_rows(const Source& data, double total_weight, Index count) {
    std::vector<double> levels(count);
    for (Index i = 0; i < count; ++i) {
        // A place that wanders within its step cannot fall in with a period of the rows.
        levels[i] = total_weight * (i + std::fmod(0.5 + 0.618034 * i, 1.0)) / count;
    }
    return rows_at(data, levels);
}

Array<double> part_boxes(const Source& data, Job& job) {
    if (data.remote) return data.remote->join(part_boxes, data, job);
    const Index size = data.size(), dims = data.dims();
    const auto box_of = [&](Index begin, Index end) {
        Array<double> box = empty_box(dims), point(dims);
        for (Index row = begin; row < end; ++row) {
            if (weight_of(data.weights, row) == 0) continue;
            copy_seen(data, row, point.data());
            widen(box, point.data(), point.data());
        }
        return box;
    };
    return job.reduce(size, std::max(grain_for(dims), size / 256), empty_box(dims), box_of,
                      [&](Array<double> box, const Array<double>& other) {
                          widen(box, &other[0], &other[dims]);
                          return box;
                      });
}

Array<double> bounding_box(const Source& data, Job& job) {
    const Array<double> boxes = part_boxes(data, job);
    Array<double> box = empty_box(data.dims());
    for (std::size_t at = 0; at < boxes.size(); at += box.size())
        widen(box, &boxes[at], &boxes[at + data.dims()]);
    return box;
}

ColumnScales column_scales(const Source& data, double total_weight, Job& job) {
    const Index dims = data.dims();
    // A few rows all count, with their weights, so that their order does not matter.
    std::vector<Index> rows;
    if (total_weight <= sample_size) rows = counted_rows(data, sample_size + 1);
    const bool all = !rows.empty() && rows.size() <= sample_size;
    if (!all) rows = spaced_rows(data, total_weight, sample_size);
    const Index count = rows.size();
    const Source picked = pick_rows(data, rows);
    Array<double> sample(count * dims), weights(count);
    for (Index i = 0; i < count; ++i) {
        copy_seen(picked, i, &sample[i * dims]);
        weights[i] = all ? picked.weights[i] : 1;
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
        if (scales.widths[j] < narrowest) {
            if (box.empty()) box = bounding_box(data, job);
            require(box[j] <= box[dims + j], "column ", j, " is missing in every row");
            const double span = box[dims + j] - box[j];
            require(span == 0 || span >= narrowest, "column ", j, " spans only ", span,
                    ", and its variance would underflow; rescale it to span ", narrowest,
                    " or more");
            scales.medians[j] = std::clamp(scales.medians[j], box[j], box[dims + j]);
            if (scales.widths[j] == 0) scales.widths[j] = span;
        }
        if (scales.widths[j] > 0) least = std::min(least, scales.widths[j]);
    }
    for (double& width : scales.widths) {
        width = std::max(width > 0 ? width : least < infinity ? least : 1, narrowest);
    }
    return scales;
}

}  // namespace starfold
