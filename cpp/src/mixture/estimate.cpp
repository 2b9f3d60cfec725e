#include <numeric>

#include "linalg/dense.hpp"
#include "mixture/step.hpp"

namespace starfold {
namespace {

/// Of all the weight, each component gets this much more, at its anchor, so none is ever empty.
constexpr double least_share = 1e-20;

/// A variance keeps ten digits while its mean is within a thousand widths of its anchor.
constexpr double most_cancellation = 1e6;

}  // namespace

Estimate estimate_from(const double* sums, Shape shape, const double* anchors,
                       const Regularizer& regularizer, Job& job) {
    const Index k = shape.components, dims = shape.dims;
    Estimate estimate{Array<double>(k),
                      Array<double>(k * dims),
                      Array<double>(shape.covariance_values()),
                      sums[shape.count_at(k)],
                      sums[Shape::likelihood_at] / sums[Shape::weight_at],
                      sums[Shape::entropy_at]};
    const double total = std::accumulate(sums + shape.count_at(0), sums + shape.first_at(0), 0.0);
    Array<double> shifts(k * dims);
    for (Index c = 0; c < k; ++c) {
        estimate.counts[c] = sums[shape.count_at(c)] + least_share * total;
        for (Index j = 0; j < dims; ++j) {
            shifts[c * dims + j] = sums[shape.first_at(c) + j] / estimate.counts[c];
            estimate.means[c * dims + j] = anchors[c * dims + j] + shifts[c * dims + j];
        }
    }

    std::atomic<bool> imprecise{false};
    shape.for_covariances(job, [&](Index c, Job& own) {
        const Index last = shape.tied() ? k : c + 1;  // A tied covariance pools all components.
        const auto counts = estimate.counts.begin();
        const double inverse = 1 / std::accumulate(counts + c, counts + last, 0.0);
        // Turns the moments of column a with `count` columns, from b on, into covariances.
        const auto center = [&](double* moments, Index a, Index b, Index count) {
            for (Index p = c; p < last; ++p) {
                const double first = sums[shape.first_at(p) + a], *const shift =
                                                                      &shifts[p * dims + b];
                for (Index j = 0; j < count; ++j) moments[j] -= first * shift[j];
            }
            for (Index j = 0; j < count; ++j) moments[j] *= inverse;
        };
        double* const covariance = &estimate.covariances[shape.covariance_at(c)];
        if (shape.matrices()) {
            own.for_each(dims, grain_for(dims * (last - c) / 4), [&](Index a) {
                std::copy_n(sums + shape.second_at(c) + triangle(a), a, covariance + a * dims);
                center(covariance + a * dims, a, 0, a);
            });
            mirror_lower({covariance, dims, dims, dims}, own);
        }
        double trace = 0;
        for (Index a = 0; a < dims; ++a) {
            const double square = sums[shape.square_at(c, a)];
            double variance = square;
            center(&variance, a, a, 1);
            variance = std::max(variance, 0.0);
            variance += regularizer.added_to(variance, a);
            if (square * inverse > most_cancellation * variance) imprecise = true;
            estimate.covariances[shape.variance_at(c, a)] = variance;
            trace += variance;
        }
        if (shape.spherical()) *covariance = trace / dims;
    });
    estimate.imprecise = imprecise;
    return estimate;
}

Estimate anchored_estimate(const std::function<Array<double>(VectorView<double>)>& sums,
                           Shape shape, VectorView<double> anchors, const Regularizer& regularizer,
                           Job& job) {
    Estimate first = estimate_from(sums(anchors).data(), shape, anchors.data, regularizer, job);
    if (!first.imprecise) return first;
    return estimate_from(sums(first.means).data(), shape, first.means.data(), regularizer, job);
}

Estimate expected_estimate(const MixtureView& mixture, const Source& data,
                           const Regularizer& regularizer, Job& job) {
    const auto sums = [&](VectorView<double> anchors) {
        return expected_moments(mixture, data, anchors, job);
    };
    const Shape shape = Shape::of(mixture);
    const VectorView<double> means = mixture.means;
    if (data.noise == Noise::none) return anchored_estimate(sums, shape, means, regularizer, job);
    return estimate_from(sums(means).data(), shape, means.data, regularizer, job);
}

void adopt(Mixture& mixture, Estimate estimate) {
    const double total =
        std::accumulate(estimate.counts.begin(), estimate.counts.end(), estimate.background_count);
    for (double& count : estimate.counts) count /= total;
    mixture.weights = std::move(estimate.counts);
    mixture.means = std::move(estimate.means);
    mixture.covariances = std::move(estimate.covariances);
    mixture.background_weight = estimate.background_count / total;
}

}  // namespace starfold
