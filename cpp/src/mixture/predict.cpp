#include <cmath>

#include "mixture/density.hpp"
#include "mixture/noisy_panels.hpp"
#include "mixture/shares.hpp"

namespace starfold {
namespace {

/// Whether some row is as far from the first component as a row can be.
bool has_farthest(const double* table) {
    const auto limit = simd::broadcast(-farthest / 4);
    return simd::mask_of_64<double>(
        [&](int i) { return simd::at_most(simd::load(table + i), limit); });
}

/// Checks the rows, and gives each `width` results by write(table, count, results), a panel at a
/// time.
template <class T, class Write>
Array<T> from_tables(const MixtureView& mixture, const Observations& data, Index width, Job& job,
                     const Write& write) {
    const Shape shape = checked_shape(mixture, data.noise);
    require_columns(data.points, shape.dims);
    const Index size = row_count(data.points);
    require_memory(8.0 * size * width, "the result", "pass fewer rows at a time");
    Array<T> results(size * width);
    job.stage("Predicting");
    const auto run = [&](Index begin, Index end, const auto& fill) {
        Array<double> table(class_count(mixture) * panel_rows);
        for_panels(begin, end, job, [&](Index first, int count) {
            fill(first, count, table.data());
            write(table.data(), count, &results[first * width]);
        });
    };
    if (data.noise == Noise::none) {
        const Density density = make_density(mixture, data.points, job);
        PanelPool pool(data.points);
        // A value that is not finite puts its row at the farthest distance. Checking only then
        // saves a pass over the rows.
        std::atomic<bool> suspect{false};
        job.for_blocks(size, shape.grain(size), [&](Index begin, Index end) {
            pool.lend([&](Panels& panels) {
                run(begin, end, [&](Index first, int count, double* table) {
                    panels.move_to(first, count);
                    density(panels, table);
                    if (has_farthest(table)) suspect = true;
                });
            });
        });
        if (suspect) check_observations(data, shape.dims, job);
    } else {
        check_observations(data, shape.dims, job);
        const NoisyMixture noisy(mixture, convolved_shape(shape, data.noise), job);
        job.for_blocks(size, noisy.shape.grain(size), [&](Index begin, Index end) {
            NoisyPanels panels(noisy, data, job);
            run(begin, end,
                [&](Index first, int count, double* table) { panels.score(first, count, table); });
        });
    }
    return results;
}

Array<double> log_densities(const MixtureView& mixture, const Observations& data, Job& job) {
    return from_tables<double>(mixture, data, 1, job, [&](double* table, int count, double* logs) {
        RowScores scores;
        to_probabilities(table, class_count(mixture), negligible, scores);
        std::copy_n(scores.log_densities, count, logs);
    });
}

/// The background adds only its weight: its box is not fitted by likelihood.
Index free_parameters(const MixtureView& mixture) {
    const Shape shape = Shape::of(mixture);
    const Index each = shape.spherical() ? 1 : shape.second_size();
    return class_count(mixture) - 1 + shape.components * shape.dims +
           shape.covariance_count() * each;
}

}  // namespace

Array<Index> mixture_labels(const MixtureView& mixture, const Observations& data,
                            const Execution& execution) {
    using Labels = simd::Vector<Index>;
    constexpr int lanes = simd::lanes<double>, group = 4;
    Job job(execution);
    const Index k = mixture.weights.size, classes = class_count(mixture);
    return from_tables<Index>(mixture, data, 1, job, [&](double* table, int count, Index* labels) {
        Index all[panel_rows];
        for (int i = 0; i < panel_rows; i += group * lanes) {
            simd::Doubles tops[group];
            Labels best[group] = {};
            STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v) tops[v] = simd::broadcast(-infinity);
            for (Index c = 0; c < classes; ++c) {
                STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v) {
                    const auto value = simd::load(table + c * panel_rows + i + v * lanes);
                    best[v] = value > tops[v] ? simd::broadcast<Index>(c < k ? c : -1) : best[v];
                    tops[v] = simd::max(value, tops[v]);
                }
            }
            std::memcpy(all + i, best, sizeof best);
        }
        std::copy_n(all, count, labels);
    });
}

Array<double> mixture_probabilities(const MixtureView& mixture, const Observations& data,
                                    const Execution& execution) {
    Job job(execution);
    const Index classes = class_count(mixture);
    const auto write = [&](double* table, int count, double* probabilities) {
        RowScores scores;
        to_probabilities(table, classes, -690, scores);  // Lower ones could become subnormal.
        for (int i = 0; i < count; ++i) {
            for (Index c = 0; c < classes; ++c) *probabilities++ = table[c * panel_rows + i];
        }
    };
    return from_tables<double>(mixture, data, classes, job, write);
}

Array<double> mixture_log_densities(const MixtureView& mixture, const Observations& data,
                                    const Execution& execution) {
    Job job(execution);
    return log_densities(mixture, data, job);
}

MixtureScore mixture_score(const MixtureView& mixture, const Observations& data,
                           const Execution& execution) {
    Job job(execution);
    const Array<double> logs = log_densities(mixture, data, job);
    const double total = checked_total(data.weights, logs.size(), job);
    const auto sum_of = [&](Index begin, Index end) {
        double sum = 0;
        for (Index row = begin; row < end; ++row) sum += weight_of(data.weights, row) * logs[row];
        return sum;
    };
    const double likelihood = job.reduce(logs.size(), light_grain, 0.0, sum_of, std::plus{});
    const double parameters = free_parameters(mixture);
    return {likelihood / total, parameters * std::log(total) - 2 * likelihood,
            2 * parameters - 2 * likelihood};
}

}  // namespace starfold
