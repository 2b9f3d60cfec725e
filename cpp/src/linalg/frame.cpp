#include "linalg/frame.hpp"

#include <cmath>

#include "base/quantile.hpp"

namespace starfold {
namespace {

constexpr Index sample_size = 31;

/// Zero if there are none.
double median(std::vector<double>& values) { return values.empty() ? 0 : quantile(values, 0.5); }

double middle_of(std::vector<double>& values) {
    double middle = median(values);
    // If most rows hold a fill value such as 1e20, taking it away would wipe out the others.
    for (const double value : values) {
        if (value != 0 && 1e9 * std::abs(value) < std::abs(middle)) middle = value;
    }
    return middle;
}

}  // namespace

Frame Frame::of(const Rows& rows, Job& job, Gaps gaps, VectorView<double> weights) {
    require_shape(rows);
    const double magnitude = checked_magnitude(rows, max_magnitude, job, gaps);
    const Index size = row_count(rows), dims = column_count(rows);
    const Index count = std::min(size, sample_size);
    Array<double> sample(count * dims);
    Array<Index> counted;
    if (weights.size)
        counted = job.filter<Index>(size, [&](Index row) { return weights[row] > 0; });
    for (Index i = 0; i < count; ++i) {
        copy_row(rows, weights.size ? counted[i * counted.size() / count] : i * size / count,
                 &sample[i * dims]);
    }

    Frame frame{std::vector<double>(dims)};
    job.for_blocks(dims, 256, [&](Index begin, Index end) {
        std::vector<double> values;
        for (Index axis = begin; axis < end; ++axis) {
            values.clear();
            for (Index i = axis; i < count * dims; i += dims) {
                if (!std::isnan(sample[i])) values.push_back(sample[i]);
            }
            frame.origin[axis] = middle_of(values);
        }
    });
    std::vector<double> reaches(count);
    for (Index i = 0; i < count; ++i) {
        double reach = 0;
        for (Index axis = 0; axis < dims; ++axis)
            reach = std::max(reach, std::abs(sample[i * dims + axis] - frame.origin[axis]));
        reaches[i] = reach;
    }
    reaches.erase(std::remove(reaches.begin(), reaches.end(), 0.0), reaches.end());
    const double typical = reaches.empty() ? magnitude : median(reaches);
    // The largest value must still have a finite square, and the scale must itself be finite.
    const double unit = std::max({typical, 2 * magnitude / max_magnitude, 1e-300});
    frame.scale = magnitude > 0 ? std::ldexp(1.0, -std::ilogb(unit)) : 1;
    return frame;
}

void Frame::admit_shape(const Rows& rows) const {
    require(column_count(rows) == dims(), "the rows have ", column_count(rows),
            " columns, but the model has ", dims());
    if (row_count(rows) != 0) require_rows(row_count(rows));
}

void Frame::admit(const Rows& rows, Job& job, Gaps gaps) const {
    admit_shape(rows);
    checked_magnitude(rows, max_magnitude / std::max(scale, 1.0), job, gaps);
}

Array<double> Frame::to_frame(VectorView<double> values) const {
    Array<double> moved(values.size);
    for (Index first = 0; first < values.size; first += dims()) {
        for (Index j = 0; j < dims(); ++j) moved[first + j] = to_frame(values[first + j], j);
    }
    return moved;
}

Array<double> Frame::from_frame(VectorView<double> values) const {
    Array<double> moved(values.size);
    for (Index first = 0; first < values.size; first += dims()) {
        for (Index j = 0; j < dims(); ++j) moved[first + j] = from_frame(values[first + j], j);
    }
    return moved;
}

}  // namespace starfold
