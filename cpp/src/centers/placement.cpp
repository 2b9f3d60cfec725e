// Placing new rows among fitted centres.
#include "base/instantiate.hpp"
#include "centers/distance.hpp"
#include "centers/labeller.hpp"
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

#define INSTANTIATE(T)                                                                          \
    template Array<Index> nearest_centers(MatrixView<T>, MatrixView<double>, const Execution&); \
    template Assignment assign(MatrixView<T>, MatrixView<double>, VectorView<double>,           \
                               const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
