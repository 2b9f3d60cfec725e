#include "centers/batch.hpp"

#include "centers/distance.hpp"
#include "centers/labeller.hpp"

namespace starfold {

std::pair<CenterSums, double> summarize(const Sample& sample, const Batch& batch,
                                        const Array<double>& centers, Job& job) {
    const MatrixView<double> view = sample.view(centers);
    const Labeller search(sample, view, job);
    CenterSums sums{sample.dims()};
    const Index length = CenterSums::length(sample.dims(), view.rows);
    const Array<double> shifts = Tally::shifts_of(sample.frame);
    const auto add_rows = [&](Index begin, Index end, double* values) {
        search.for_labels(
            batch.rows.data(), begin, end, job, [&](const Id* rows, const Id* labels, int count) {
                const auto add = [&](auto points) {
                    Tally tally(sample.frame, shifts);
                    for (int i = 0; i < count; ++i) {
                        const double weight = weight_of(batch.weights, rows[i]);
                        tally.add(points.row(rows[i]), weight, values + labels[i] * sums.width());
                        values[length] +=
                            weight * squared_distance(points.row(rows[i]), view.row(labels[i]),
                                                      view.cols, sample.frame.scale);
                    }
                };
                std::visit(add, sample.rows);
            });
    };
    sums.values =
        job.sum(batch.rows.size(), std::max<Index>(search.grain(), 512), length + 1, add_rows);
    const double inertia = sums.values.back();
    sums.values.pop_back();
    return {std::move(sums), inertia};
}

}  // namespace starfold
