#include <cmath>

#include "base/instantiate.hpp"
#include "base/quantile.hpp"
#include "base/rows.hpp"
#include "base/simd.hpp"
#include "starfold/column_scaling.hpp"

namespace starfold {
namespace {

/// Calls body on whole vectors, the last one filled with `spare`.
template <class T, class Body>
void for_filled_vectors(const T* values, Index size, double spare, const Body& body) {
    Index i = 0;
    for (; i + double_lanes <= size; i += double_lanes) body(simd::load_widened(values + i));
    simd::Doubles last = simd::broadcast(spare);
    for (int lane = 0; i + lane < size; ++lane) last[lane] = values[i + lane];
    body(last);
}

/// Of the values that are not NaN. The mean is rough, as its sum rounds.
struct Extent {
    double least, most, mean;
    Index known = 0;

    template <class T>
    Extent(const T* values, Index size) {
        simd::Doubles low = simd::broadcast(infinity), high = -low, sum{};
        for_filled_vectors(values, size, NAN, [&](simd::Doubles x) {
            low = simd::min(x, low);
            high = simd::max(x, high);
            sum += x == x ? x : simd::Doubles{};
            known += simd::count(simd::at_most(x, x));
        });
        least = simd::fold<double>(low, [](auto a, auto b) { return simd::min(a, b); });
        most = simd::fold<double>(high, [](auto a, auto b) { return simd::max(a, b); });
        mean = simd::sum(sum) / known;
    }
};

struct Spread {
    double center, scale;
    bool tied = false;
};

/// From offsets in units of the range, whose squares cannot underflow.
template <class T>
Spread by_moments(const T* values, const Extent& extent) {
    const double unit = std::max(extent.most - extent.least, 1e-300), rate = 1 / unit;
    const double origin = std::clamp(extent.mean, extent.least, extent.most);
    simd::Doubles sum{}, squares{};
    for_filled_vectors(values, extent.known, origin, [&](simd::Doubles x) {
        const simd::Doubles offset = (x - origin) * rate;
        sum += offset;
        squares += offset * offset;
    });
    const double shift = simd::sum(sum) / extent.known;
    const double variance = simd::sum(squares) / extent.known - shift * shift;
    return {origin + shift * unit, std::sqrt(std::max(variance, 0.0)) * unit};
}

/// Interpolated between ranks. Reorders the values.
template <class T>
std::array<double, 3> quartiles(T* values, Index size) {
    const Index places[] = {size - 1, 2 * (size - 1), 3 * (size - 1)};  // In quarters of a rank.
    Index ranks[6];
    for (int i = 0; i < 6; ++i) ranks[i] = (places[i / 2] + i % 2 * 3) / 4;
    std::sort(ranks, ranks + 6);
    settle_ranks(values, 0, size, ranks, ranks + 6);
    std::array<double, 3> found;
    for (int q = 0; q < 3; ++q) {
        const double lower = values[places[q] / 4], upper = values[(places[q] + 3) / 4];
        found[q] = lower + (upper - lower) * (places[q] % 4 / 4.0);
    }
    return found;
}

template <class T>
Spread by_quartiles(T* values, const Extent& extent) {
    const auto [first, median, third] = quartiles(values, extent.known);
    if (first < third || extent.least == extent.most) return {median, third - first};
    Array<double> offsets;  // A typical differing row lands one unit away.
    for (Index i = 0; i < extent.known; ++i) {
        if (values[i] != median) offsets.push_back(std::abs(values[i] - median));
    }
    return {median, quartiles(offsets.data(), offsets.size())[1], true};
}

template <class T>
void measure_column(T* values, Index size, Index column, const ColumnScalingOptions& options,
                    ColumnScales& found, Job& job) {
    constexpr double normal_quartiles = 1.3489795003921634;  // Those of a unit Gaussian, apart.
    Extent extent(values, size);
    require(extent.known > 0 && std::max(-extent.least, extent.most) <= max_magnitude, "column ",
            column, " is empty, or has values beyond +-", max_magnitude);
    if (extent.known < size) move_forward(values, size, [](T x) { return x == x; });
    double low = -infinity, high = infinity;
    Spread spread;
    while (true) {
        spread = options.robust ? by_quartiles(values, extent) : by_moments(values, extent);
        if (options.clip == infinity) break;
        const double reach = std::min(options.clip, max_magnitude) * spread.scale /
                             (options.robust ? normal_quartiles : 1);
        std::tie(low, high) = std::pair(std::clamp(spread.center - reach, low, high),
                                        std::clamp(spread.center + reach, low, high));
        const auto is_inside = [=](T x) { return (x >= low) & (x <= high); };
        const Extent inside(values, move_forward(values, extent.known, is_inside));
        // Clipping a column down to one value would leave it no scale.
        if (inside.known == extent.known || !(inside.least < inside.most)) break;
        extent = inside;
        job.checkpoint();
    }
    found.centers[column] = spread.center;
    found.scales[column] = spread.scale;
    found.lows[column] = low;
    found.highs[column] = high;
    found.tied[column] = spread.tied;
}

/// Copies `width` columns from `first` on, `stride` apart.
template <class T>
void copy_columns(MatrixView<T> points, Index first, Index width, T* target, Index stride,
                  Job& job) {
    constexpr Index height = 16;
    job.for_blocks(points.rows, height * grain_for(height * width), [&](Index begin, Index end) {
        for (Index top = begin; top < end; top += height) {
            const Index count = std::min(height, end - top), step = points.cols;
            for (Index j = 0; j < width; ++j) {
                const T* const from = points.row(top) + first + j;
                for (Index i = 0; i < count; ++i) target[j * stride + top + i] = from[i * step];
            }
        }
    });
}

}  // namespace

template <class T>
ColumnScales column_scales(MatrixView<T> points, const ColumnScalingOptions& options,
                           const Execution& execution) {
    Job job(execution);
    require_shape(points);
    require(options.clip > 1, "clip must be above 1 standard deviation, but is ", options.clip);
    const Array<double> each(points.cols, 0.0);
    ColumnScales found{each, each, each, each, Array<std::uint8_t>(points.cols)};
    // A slab of columns stays in the cache if it can, but takes whole cache lines of a row.
    const Index slab = std::min(points.cols, 16 * ((1 << 16) / points.rows + 1));
    const Index stride = (points.rows + 15) / 16 * 16 | 16;
    Array<T> columns(slab * stride);
    for (Index first = 0; first < points.cols; first += slab) {
        job.stage("Scaling", first, points.cols);
        const Index width = std::min(slab, points.cols - first);
        copy_columns(points, first, width, columns.data(), stride, job);
        job.for_each(width, grain_for(4 * points.rows), [&](Index j) {
            measure_column(&columns[j * stride], points.rows, first + j, options, found, job);
        });
    }
    return found;
}

#define INSTANTIATE(T)                                                              \
    template ColumnScales column_scales(MatrixView<T>, const ColumnScalingOptions&, \
                                        const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
