#include <cmath>

#include "base/instantiate.hpp"
#include "base/rows.hpp"
#include "starfold/column_scaling.hpp"

namespace starfold {
namespace {

/// change(x, center, scale) for each cell.
template <class T, class Change>
Array<T> change_cells(MatrixView<T> points, VectorView<double> centers, VectorView<double> scales,
                      const Execution& execution, const Change& change) {
    Job job(execution);
    require_shape(points);
    require_size("centers", centers.size, points.cols);
    require_size("scales", scales.size, points.cols);
    for (const double scale : scales) require_positive("each scale", scale);
    // Narrow rows are taken many at a time, so that they fill whole vectors.
    const Index period = points.cols * (points.cols < 128 ? 16 : 1);
    Array<double> all_centers(period), all_scales(period);
    for (Index j = 0; j < period; ++j) {
        all_centers[j] = centers[j % points.cols];
        all_scales[j] = scales[j % points.cols];
    }
    Array<T> changed(points.rows * points.cols);
    const auto change_block = [&](Index begin, Index end) {
        int infinite = 0;
        for (Index first = begin; first < end; first += period) {
            const T* const from = points.data + first;
            T* const to = changed.data() + first;
            for (Index j = 0, count = std::min(period, end - first); j < count; ++j) {
                to[j] = change(from[j], all_centers[j], all_scales[j]);
                infinite |= std::abs(to[j]) > std::numeric_limits<T>::max();
            }
        }
        require(!infinite,
                "the result overflows, as the values are too large or too far apart for their "
                "precision; mask or rescale them");
    };
    job.for_blocks(changed.size(), period * grain_for(period / 8), change_block);
    return changed;
}

}  // namespace

template <class T>
Array<T> scale_columns(MatrixView<T> points, VectorView<double> centers, VectorView<double> scales,
                       const Execution& execution) {
    return change_cells(points, centers, scales, execution,
                        [](double x, double center, double scale) { return (x - center) / scale; });
}

template <class T>
Array<T> unscale_columns(MatrixView<T> scaled, VectorView<double> centers,
                         VectorView<double> scales, const Execution& execution) {
    return change_cells(scaled, centers, scales, execution,
                        [](double x, double center, double scale) { return x * scale + center; });
}

#define INSTANTIATE(T)                                                                       \
    template Array<T> scale_columns(MatrixView<T>, VectorView<double>, VectorView<double>,   \
                                    const Execution&);                                       \
    template Array<T> unscale_columns(MatrixView<T>, VectorView<double>, VectorView<double>, \
                                      const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
