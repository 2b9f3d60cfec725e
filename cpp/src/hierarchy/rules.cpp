#include "hierarchy/rules.hpp"

#include "linalg/panel.hpp"

namespace starfold {

Frame exact_frame(const Rows& rows, Job& job) {
    require_shape(rows);
    const double scale = scale_for_squares(checked_magnitude(rows, max_magnitude, job));
    const Index dims = column_count(rows);
    std::vector<double> low(dims, infinity), high(dims, -infinity), point(dims);
    const auto is_wide = [&](Index axis) {
        return high[axis] > 2 * low[axis] && low[axis] < 2 * high[axis];
    };
    for (Index row = 0, wide = 0; row < row_count(rows) && wide < dims; ++row) {
        if (row % 1024 == 0) job.checkpoint();
        copy_row(rows, row, point.data());
        for (Index axis = 0; axis < dims; ++axis) {
            low[axis] = simd::min(low[axis], point[axis]);
            high[axis] = simd::max(high[axis], point[axis]);
        }
        while (wide < dims && is_wide(wide)) ++wide;
    }
    for (Index axis = 0; axis < dims; ++axis) {
        if (is_wide(axis)) low[axis] = 0;
    }
    return {low, scale};
}

Array<double> rows_in_frame(const Rows& rows, const Frame& frame, Job& job) {
    const Index dims = frame.dims();
    Array<double> values(row_count(rows) * dims);
    job.for_blocks(row_count(rows), grain_for(dims), [&](Index begin, Index end) {
        load_rows(rows, begin, end - begin, frame, &values[begin * dims], dims);
    });
    return values;
}

}  // namespace starfold
