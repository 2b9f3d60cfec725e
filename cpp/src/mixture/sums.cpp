#include "mixture/density.hpp"
#include "mixture/moments.hpp"
#include "mixture/noisy_panels.hpp"
#include "mixture/pooled_moments.hpp"
#include "mixture/shares.hpp"
#include "mixture/step.hpp"

namespace starfold {
namespace {

double weighted_sum(const double* weights, const double* values) {
    simd::Doubles sum{};
    for (int i = 0; i < panel_rows; i += simd::lanes<double>) {
        sum = simd::fma(simd::load(weights + i), simd::load(values + i), sum);
    }
    return simd::sum(sum);
}

double column_sum(const double* values) {
    simd::Doubles sum{};
    for (int i = 0; i < panel_rows; i += simd::lanes<double>) sum += simd::load(values + i);
    return simd::sum(sum);
}

/// Turns a table into shares, and adds all the sums that are not a component's own.
void share_out(const MixtureView& mixture, const double* weights, double* table, double* sums) {
    const Shape shape = Shape::of(mixture);
    RowScores scores;
    to_shares(table, class_count(mixture), weights, negligible, scores);
    sums[Shape::weight_at] += column_sum(weights);
    sums[Shape::likelihood_at] += weighted_sum(weights, scores.log_densities);
    sums[Shape::entropy_at] += weighted_sum(weights, scores.entropies);
    if (mixture.background_box.size == 0) return;
    sums[shape.count_at(shape.components)] += column_sum(table + shape.components * panel_rows);
}

Array<double> noisy_sums(const MixtureView& mixture, const Observations& data, Job& job) {
    const Shape shape = convolved_shape(Shape::of(mixture), data.noise);
    const NoisyMixture noisy(mixture, shape, job);
    const Index size = row_count(data.points);
    const auto add_block = [&](Index begin, Index end, double* sums) {
        NoisyPanels panels(noisy, data, job);
        Array<double> table(shape.components * panel_rows), weights(panel_rows);
        for_panels(begin, end, job, [&](Index first, int count) {
            load_weights(data.weights, first, count, weights.data());
            panels.score(first, count, table.data());
            share_out(mixture, weights.data(), table.data(), sums);
            panels.add(table.data(), sums);
        });
    };
    return noisy.moments(job.sum(size, shape.grain(size), shape.sum_count(), add_block), job);
}

}  // namespace

Array<double> shared_sums(Shape shape, const Observations& data, const Sharing& share,
                          const double* anchors, Job& job) {
    const Index size = row_count(data.points);
    PanelPool pool(data.points);
    const auto add_block = [&](Index begin, Index end, double* sums) {
        Array<double> table((shape.components + 1) * panel_rows), weights(panel_rows);
        const auto add_to = [&](auto moments, Panels& panels) {
            for_panels(begin, end, job, [&](Index first, int count) {
                panels.move_to(first, count);
                load_weights(data.weights, first, count, weights.data());
                share(panels, weights.data(), table.data(), sums);
                moments.add(panels, table.data());
            });
            moments.finish(panels);
        };
        pool.lend([&](Panels& panels) {
            if (shape.tied() && !fits_lanes(shape)) {
                return add_to(PooledMoments(shape, anchors, sums, job), panels);
            }
            add_to(Moments(shape, anchors, sums, job), panels);
        });
    };
    return job.sum(size, shape.grain(size), shape.sum_count(), add_block);
}

Array<double> expected_moments(const MixtureView& mixture, const Source& data,
                               VectorView<double> anchors, Job& job) {
    if (data.remote) return data.remote->add(expected_moments, mixture, data, anchors, job);
    if (data.noise != Noise::none) return noisy_sums(mixture, data, job);
    const Density density = make_density(mixture, data.points, job);
    const auto share = [&](Panels& panels, const double* weights, double* table, double* sums) {
        density(panels, table);
        share_out(mixture, weights, table, sums);
    };
    return shared_sums(Shape::of(mixture), data, share, anchors.data, job);
}

}  // namespace starfold
