#include "mixture/first_shares.hpp"

#include "centers/partition.hpp"

namespace starfold {
namespace {

/// Shares out the rows by share(row, its weight, column of its panel).
template <class Share>
Array<double> moments_by(const Observations& data, Shape shape, VectorView<double> anchors,
                         Job& job, const Share& share) {
    const auto sharing = [&](Panels& panels, const double* weights, double* table, double*) {
        std::fill_n(table, shape.components * panel_rows, 0.0);
        for (int i = 0; i < panels.count; ++i) share(panels.first + i, weights[i], table + i);
    };
    return shared_sums(shape, data, sharing, anchors.data, job);
}

}  // namespace

Source exact_rows(const Source& data, const ColumnScales& scales, double total_weight, Job& job) {
    if (data.remote) return data.remote->derive(exact_rows, data, scales, total_weight, job);
    constexpr double gap_square = 9;  // A filled cell may be some three widths off.
    const Index size = data.size(), dims = data.dims();
    const Index step = data.noise == Noise::covariances ? dims + 1 : 1;
    Array<double> filled(size * dims), weights(size);
    job.for_blocks(size, grain_for(dims * step), [&](Index begin, Index end) {
        std::vector<double> errors(dims * step);
        for (Index row = begin; row < end; ++row) {
            double* const point = &filled[row * dims];
            copy_seen(data, row, point);
            if (row_count(data.errors)) copy_row(data.errors, row, errors.data());
            double squares = 0;
            for (Index j = 0; j < dims; ++j) {
                const double sigma = step > 1 ? std::sqrt(errors[j * step]) : errors[j];
                const double ratio = std::min(sigma / scales.widths[j], 1e15);
                squares += std::isnan(point[j]) ? gap_square : ratio * ratio;
                if (std::isnan(point[j])) point[j] = scales.medians[j];
            }
            const double trust = dims / (dims + squares);
            weights[row] = weight_of(data.weights, row) / total_weight * trust * trust;
        }
    });
    Source exact;
    exact.points = exact.keep(std::move(filled), dims);
    exact.weights = {exact.keep(std::move(weights), 1).data, size};
    return exact;
}

Source gauged_rows(const Source& data, const ColumnScales& gauge, Job& job) {
    if (gauge.widths.empty()) return data;
    if (data.remote) return data.remote->derive(gauged_rows, data, gauge, job);
    const Index dims = data.dims();
    Array<double> values(data.size() * dims);
    job.for_each(data.size(), grain_for(dims), [&](Index row) {
        double* const point = &values[row * dims];
        copy_row(data.points, row, point);
        for (Index j = 0; j < dims; ++j) point[j] = (point[j] - gauge.medians[j]) / gauge.widths[j];
    });
    Source gauged = data;
    gauged.points = gauged.keep(std::move(values), dims);
    return gauged;
}

Array<double> whole_moments(const Source& data, Shape shape, VectorView<double> anchors, Job& job) {
    if (data.remote) return data.remote->add(whole_moments, data, shape, anchors, job);
    return moments_by(data, shape, anchors, job,
                      [](Index, double weight, double* shares) { *shares = weight; });
}

Array<double> random_moments(const Source& data, Shape shape, const Random& random,
                             VectorView<double> anchors, Job& job) {
    if (data.remote) return data.remote->add(random_moments, data, shape, random, anchors, job);
    const Index k = shape.components;
    return moments_by(data, shape, anchors, job, [&](Index row, double weight, double* shares) {
        const Index first = (data.first_row + row) * k;
        double sum = 0;
        for (Index c = 0; c < k; ++c) sum += shares[c * panel_rows] = random.uniform(first + c);
        for (Index c = 0; c < k; ++c) shares[c * panel_rows] *= weight / sum;
    });
}

Array<double> labelled_moments(const Observations& data, Shape shape, const Array<Index>& labels,
                               VectorView<double> anchors, Job& job) {
    return moments_by(data, shape, anchors, job, [&](Index row, double weight, double* shares) {
        shares[labels[row] * panel_rows] = weight;
    });
}

Array<double> cluster_moments(const Source& part, Shape shape, const ColumnScales& gauge,
                              const Array<double>& centers, VectorView<double> anchors, Job& job) {
    const Source gauged = gauged_rows(part, gauge, job);
    const MatrixView<double> view{centers.data(), shape.components, shape.dims};
    const Sample sample = Sample::to_place(gauged.points, {}, view, job);
    return labelled_moments(part, shape, Partition(sample, centers, job).take_labels(job), anchors,
                            job);
}

}  // namespace starfold
