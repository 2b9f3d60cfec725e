// Placing new rows among fitted centres.
#include "base/instantiate.hpp"
#include "centers/distance.hpp"
#include "centers/labeller.hpp"
#include "linalg/products.hpp"
#include "starfold/centers.hpp"

namespace starfold {
namespace {

Assignment label_rows(const Rows& points, MatrixView<double> centers, VectorView<double> weights,
                      bool with_inertia, const Execution& execution) {
    Job job(execution);
    job.stage("Labelling");
    const double total_weight = checked_total(weights, row_count(points), job);
    const Sample sample{points, weights, Frame::of(centers, job), total_weight};
    sample.frame.admit_shape(points);  // The search checks their values.
    const Labeller search(sample, centers, job);
    Array<Index> labels(sample.size());
    const auto of_block = [&](Index begin, Index end) {
        double total = 0;
        search.for_labels(nullptr, begin, end, job,
                          [&](const Id* rows, const Id* found, int count) {
                              std::copy_n(found, count, &labels[rows[0]]);
                              if (with_inertia)
                                  total += inertia_of(sample, rows[0], count, found, centers.data);
                          });
        return total;
    };
    const double inertia = job.reduce(sample.size(), search.grain(), 0.0, of_block, std::plus{});
    return {std::move(labels), sample.in_squared_units(inertia)};
}

}  // namespace

template <class T>
Array<Index> nearest_centers(MatrixView<T> points, MatrixView<double> centers,
                             const Execution& execution) {
    return label_rows(points, centers, {}, false, execution).labels;
}

template <class T>
Assignment assign(MatrixView<T> points, MatrixView<double> centers, VectorView<double> weights,
                  const Execution& execution) {
    return label_rows(points, centers, weights, true, execution);
}

template <class T>
Array<T> center_distances(MatrixView<T> points, MatrixView<double> centers,
                          const Execution& execution) {
    Job job(execution);
    job.stage("Distances");
    const Frame frame = Frame::of(centers, job);
    frame.admit_shape(points);
    const Index dims = points.cols, count = centers.rows;
    require_memory(1.0 * sizeof(T) * points.rows * count, "the distances",
                   "transform fewer rows at a time");
    const Array<double> panels = load_panels<double>(centers, frame, job);
    const double unit = 1 / frame.scale;
    Array<T> distances(points.rows * count);
    // A row that is not finite shows in its distances. Checking only then saves a pass.
    std::atomic<bool> suspect{false};
    job.for_blocks(points.rows, panel_grain(count * (dims + 16)), [&](Index begin, Index end) {
        Array<double> rows(panel_rows * dims);
        simd::Doubles total{};
        for_panels(begin, end, job, [&](Index first, int height) {
            load_rows(points, first, height, frame, rows.data(), dims);
            for (Index left = 0; left < count; left += panel_rows) {
                const auto keep = [&](Index i, Index j, simd::Doubles squares) {
                    total += squares;
                    const simd::Doubles found = simd::sqrt(squares) * unit;
                    T* const target = &distances[(first + i) * count + left + j];
                    if (left + j + simd::lanes<double> <= count)
                        return simd::store_narrowed(target, found);
                    for (int lane = 0; lane < count - left - j; ++lane) target[lane] = found[lane];
                };
                for_products<double>(
                    {rows.data(), dims}, height, {&panels[left * dims], panel_rows},
                    std::min<Index>(panel_rows, count - left), dims, add_square_difference, keep);
            }
        });
        if (!(simd::sum(total) < 1e299)) suspect = true;
    });
    if (suspect) frame.admit(points, job);
    return distances;
}

#define INSTANTIATE(T)                                                                          \
    template Array<Index> nearest_centers(MatrixView<T>, MatrixView<double>, const Execution&); \
    template Assignment assign(MatrixView<T>, MatrixView<double>, VectorView<double>,           \
                               const Execution&);                                               \
    template Array<T> center_distances(MatrixView<T>, MatrixView<double>, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
