#include "neighbors/space.hpp"

#include <numeric>

namespace starfold {
namespace {

void to_unit_length(const double* point, int dims, double* unit, Index row) {
    double largest = 0, squares = 0;
    for (int i = 0; i < dims; ++i) largest = simd::max(largest, std::abs(point[i]));
    require(largest > 0, "row ", row, " is all zeros, so it has no cosine distance");
    for (int i = 0; i < dims; ++i) unit[i] = point[i] / largest;
    for (int i = 0; i < dims; ++i) squares += unit[i] * unit[i];
    const double scale = 1 / std::sqrt(squares);
    for (int i = 0; i < dims; ++i) unit[i] *= scale;
}

void center(const double* point, int dims, double* offsets, Index row) {
    require(!std::equal(point + 1, point + dims, point), "row ", row,
            " is constant, so it has no correlation distance");
    for (int i = 0; i < dims; ++i) offsets[i] = point[i] - point[0];
    const double mean = std::accumulate(offsets, offsets + dims, 0.0) / dims;
    for (int i = 0; i < dims; ++i) offsets[i] -= mean;
}

Norm norm_of(Metric metric) {
    if (metric == Metric::chebyshev || metric == Metric::minkowski) return Norm::chebyshev;
    return metric == Metric::manhattan ? Norm::manhattan : Norm::euclidean;
}

double wrap(double value, double period) {
    if (period == infinity || (value >= 0 && value < period)) return value;
    const double rest = std::fmod(value, period);
    return rest < 0 ? std::fmod(rest + period, period) : rest;
}

}  // namespace

Space::Space(const Rows& points, const SearchOptions& options, Job& job)
    : metric_(options.metric == Metric::correlation ? Metric::cosine : options.metric),
      centered_(options.metric == Metric::correlation),
      norm_(norm_of(metric_)) {
    const Index columns = column_count(points), sides = options.boxsize.size();
    const bool on_sphere = metric_ == Metric::cosine || metric_ == Metric::haversine;
    require_shape(points);
    require(metric_ != Metric::haversine || columns == 2,
            "the haversine metric needs 2 columns, latitude and longitude, but there are ",
            columns);
    require(!on_sphere || sides == 0,
            "boxsize does not apply to cosine, correlation or haversine distances");
    require(options.transform.empty() || (sides == 0 && metric_ != Metric::haversine),
            "a metric that weighs the columns cannot be haversine, or take a boxsize");
    require(sides <= 1 || sides == columns, "boxsize must have 1 or ", columns, " values, but has ",
            sides);
    columns_ = columns;
    dims_ = metric_ == Metric::haversine ? 3 : columns_;

    if (metric_ == Metric::minkowski) {
        require_at_least("p", options.p, 1);
        minkowski_ = Minkowski{std::min(options.p, 1e30)};  // As good as infinite, and a float.
    }

    double magnitude = checked_magnitude(points, max_magnitude, job);
    if (!options.transform.empty()) magnitude *= set_transform(options.transform);
    periods_.assign(simd::padded<double>(dims_), infinity);
    for (int axis = 0; axis < dims_ && sides > 0; ++axis) {
        const double side = options.boxsize[sides == 1 ? 0 : axis];
        require(side >= 0 && side <= max_magnitude, "boxsize must be from 0 to ", max_magnitude,
                ", but is ", side);
        if (side == 0) continue;
        periodic_ = true;
        periods_[axis] = side;
        magnitude = std::max(magnitude, side);
    }
    if (!on_sphere && magnitude > 0 && magnitude < 1e-60) {
        unit_ = std::ldexp(1.0, std::ilogb(magnitude));
        for (double& period : periods_) period /= unit_;
    }
}

double Space::set_transform(const std::vector<double>& transform) {
    const Index size = transform.size();
    require(size == dims_ || size == Index{dims_} * dims_, "the metric's transform must have ",
            dims_, " values, or that many squared, but has ", size);
    double gain = 0;
    for (const double value : transform) gain += std::abs(value);
    require(gain < infinity, "the metric's transform must be finite");
    transform_ = transform;
    return gain;
}

void Space::transform_row(const double* point, double* result, Index row) const {
    if (static_cast<Index>(transform_.size()) == dims_) {
        for (int i = 0; i < dims_; ++i) result[i] = point[i] * transform_[i];
    } else {
        std::fill_n(result, dims_, 0.0);
        for (Index i = 0; i < dims_; ++i) {
            for (int j = 0; j < dims_; ++j) result[j] += point[i] * transform_[i * dims_ + j];
        }
    }
    const auto is_usable = [&](double x) { return std::abs(x) <= max_magnitude * unit_; };
    require(std::all_of(result, result + dims_, is_usable), "row ", row,
            " is too large once the metric has weighed its columns");
}

void Space::embed_row(const double* point, double* coordinates, Index row) const {
    if (metric_ == Metric::cosine) {
        if (centered_) center(point, dims_, coordinates, row);
        to_unit_length(centered_ ? coordinates : point, dims_, coordinates, row);
    } else if (metric_ == Metric::haversine) {
        const double latitude = point[0], longitude = point[1];
        require(
            std::abs(latitude) <= pi / 2 + 1e-6, "row ", row, " has latitude ", latitude,
            ", but the haversine metric takes (latitude, longitude), in that order, in radians");
        coordinates[0] = std::cos(latitude) * std::cos(longitude);
        coordinates[1] = std::cos(latitude) * std::sin(longitude);
        coordinates[2] = std::sin(latitude);
    } else {
        for (int i = 0; i < dims_; ++i) coordinates[i] = wrap(point[i] / unit_, periods_[i]);
    }
}

void Space::unembed(const double* coordinates, double* point) const {
    if (metric_ == Metric::haversine) {
        point[0] = std::atan2(coordinates[2], std::hypot(coordinates[0], coordinates[1]));
        point[1] = wrap(std::atan2(coordinates[1], coordinates[0]), 2 * pi);
    } else {
        for (int i = 0; i < dims_; ++i) point[i] = wrap(coordinates[i], periods_[i]) * unit_;
    }
}

Coordinates Space::embed(const Rows& points, Job& job) const {
    const bool on_sphere = metric_ == Metric::cosine || metric_ == Metric::haversine;
    if (!on_sphere && !periodic_ && unit_ == 1 && transform_.empty()) return {points};
    const Index rows = row_count(points);
    auto storage = std::make_unique<Array<double>>(rows * dims_);
    job.for_blocks(rows, grain_for(8 * dims_ + transform_.size() / 4), [&](Index begin, Index end) {
        std::vector<double> point(columns_), transformed(columns_);
        for (Index i = begin; i < end; ++i) {
            copy_row(points, i, point.data());
            if (!transform_.empty()) {
                transform_row(point.data(), transformed.data(), i);
                point.swap(transformed);
            }
            embed_row(point.data(), storage->data() + i * dims_, i);
        }
    });
    return {MatrixView<double>{storage->data(), rows, dims_}, std::move(storage)};
}

Coordinates Space::embed_queries(const Rows& queries, Job& job) const {
    require(column_count(queries) == columns_, "the queries have ", column_count(queries),
            " columns, but the points have ", columns_);
    if (row_count(queries) != 0) require_rows(row_count(queries));
    checked_magnitude(queries, max_magnitude * unit_, job);
    return embed(queries, job);
}

}  // namespace starfold
