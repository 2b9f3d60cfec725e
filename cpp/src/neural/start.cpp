// The untrained model: its scaling, its principal axes, and weights that follow those.
#include <cmath>
#include <numeric>

#include "base/instantiate.hpp"
#include "base/quantile.hpp"
#include "neural/columns.hpp"
#include "neural/network.hpp"
#include "neural/reader.hpp"
#include "neural/wiring.hpp"
#include "starfold/pca.hpp"

namespace starfold::neural {
namespace {

constexpr Index filling_axes = 20;
constexpr float least_error = 0.01f;  // Of the spread.

/// Some of the rows that are to be learnt, with NaN in the gaps.
struct Sample {
    Sample(const Scaler& scaler, const Index* picks, Index count, Index columns, Job& job)
        : values(count, columns), errors(count, columns) {
        job.for_each(count, grain_for(columns), [&](Index i) {
            float *const value = values.row(i), *const error = errors.row(i);
            if (!scaler.read(picks[i], values.all().some_rows(i, 1), errors.all().some_rows(i, 1)))
                return void(std::fill_n(error, columns, 0));
            weighted = true;
            for (Index j = 0; j < columns; ++j) {
                if (error[j] == unknown) value[j] = NAN;
                error[j] = std::sqrt(error[j]);
            }
        });
    }

    /// Were there none, a few precise cells would outweigh all the others. It is what the best
    /// twentieth reach, and at least `least_error`.
    float error_floor() const {
        std::vector<float> known;
        std::copy_if(errors.values.begin(), errors.values.end(), std::back_inserter(known),
                     [](float error) { return error < unknown; });
        return known.empty() ? least_error : std::max(quantile(known, 0.05), least_error);
    }

    Index live_columns() const {
        std::vector<char> live(errors.cols);
        for (Index i = 0; i < errors.rows; ++i) {
            for (Index j = 0; j < errors.cols; ++j) live[j] |= errors.row(i)[j] < unknown;
        }
        return std::count(live.begin(), live.end(), true);
    }

    MatrixView<float> cells() const { return {values.row(0), values.rows, values.cols}; }
    MatrixView<float> sigmas() const {
        return {errors.row(0), weighted ? errors.rows : 0, errors.cols};
    }

    Dense<float> values, errors;
    std::atomic<bool> weighted{false};
};

Pca principal_axes(const Sample& sample, Index components, const Execution& execution) {
    const Index rows = sample.values.rows, live = sample.live_columns();
    require(live > 0,
            "the rows to be learnt have no values, or only ones whose errors dwarf their spread");
    const Index wanted = std::max(components, std::min({filling_axes, live - 1, rows / 4}));
    const ComponentCount keep{std::min({wanted, live, rows, max_weighted_components})};
    if (!sample.weighted) return pca(sample.cells(), {keep, PcaSolver::truncated, 4}, execution);
    return weighted_pca(sample.cells(), sample.sigmas(), {keep, 12, 1e-3}, execution).model;
}

/// Drops the rows that lie over five standard deviations along one of the first axes, as a few
/// strange rows can claim an axis for themselves. Returns whether there were any.
bool drop_strays(Sample& sample, const Pca& found, Index components, const Execution& execution) {
    PcaView view = view_of(found);
    view.whiten = true;
    const Array<float> scores = pca_scores(sample.cells(), sample.sigmas(), view, execution);
    const Index axes = found.variances.size(), rows = sample.values.rows;
    Index kept = 0;
    for (Index i = 0; i < rows; ++i) {
        const float* const score = &scores[i * axes];
        const auto is_far = [](float z) { return std::abs(z) > 5; };
        if (i - kept < rows / 10 && std::any_of(score, score + std::min(components, axes), is_far))
            continue;
        for (Dense<float>* all : {&sample.values, &sample.errors})
            std::memmove(all->row(kept), all->row(i), all->cols * sizeof(float));
        ++kept;
    }
    sample.values.rows = sample.errors.rows = kept;
    return kept < rows;
}

/// Fits the probabilistic PCA, and sets the misfit to what its first components leave.
void fit_axes(Sample& sample, Autoencoder& model, const Execution& execution) {
    const float floor = sample.weighted ? sample.error_floor() : least_error;
    for (float& error : sample.errors.values) error = std::max(error, floor);
    const Index components = model.widths.back();
    Pca found = principal_axes(sample, components, execution);
    for (int round = 0; model.variational && round < 2; ++round) {
        if (!drop_strays(sample, found, components, execution)) break;
        found = principal_axes(sample, components, execution);
    }
    const Index axes = found.variances.size(), live = sample.live_columns();
    const auto left_by = [&](Index count) {
        const auto first = found.variances.begin();
        return found.total_variance - std::accumulate(first, first + count, 0.0);
    };
    model.leftover = std::max(left_by(axes) / std::max<Index>(live - axes, 1), 1e-6);
    model.misfit = std::max(left_by(std::min(components, axes)) / live, 1e-6);
    model.error_floor = floor * floor;
    model.mean = std::move(found.mean);
    model.axes = std::move(found.components);
    model.variances = std::move(found.variances);
}

Autoencoder start(const Rows& points, const Rows& errors, const AutoencoderOptions& options,
                  const TrainingOptions& training, const Execution& execution) {
    Job job(execution);
    job.stage("Scaling");
    require_shape(points);
    require(options.beta >= 0 && options.beta <= 1e6, "beta must be from 0 to 1e6, but is ",
            options.beta);
    const Index columns = column_count(points);
    Autoencoder model;
    model.variational = options.variational, model.beta = options.beta;
    model.widths = options.hidden;
    model.widths.insert(model.widths.begin(), columns);
    model.widths.push_back(options.components);
    require_memory(40.0 * weight_count(layer_shapes(model)), "the network", "make it narrower");
    const Schedule schedule(row_count(points), training);
    require(!training.streaming || row_count(points) > options.components,
            "the first batch fixes the scaling, so must have more rows than n_components, but has ",
            row_count(points));

    find_scaling(points, errors, options.scaling, model, job);
    const Index count =
        std::min<Index>(schedule.learnt().size(), std::max<Index>(2048, (1 << 18) / columns));
    Sample sample(Scaler(points, errors, model), schedule.learnt().data(), count, columns, job);
    fit_axes(sample, model, execution);
    model.weights = starting_weights(model, Random(~training.seed), job);
    return model;
}

}  // namespace
}  // namespace starfold::neural

namespace starfold {

template <class T>
Autoencoder start_autoencoder(MatrixView<T> points, MatrixView<T> errors,
                              const AutoencoderOptions& options, const TrainingOptions& training,
                              const Execution& execution) {
    return neural::start(points, errors, options, training, execution);
}

#define INSTANTIATE(T)                                                                        \
    template Autoencoder start_autoencoder(MatrixView<T>, MatrixView<T>,                      \
                                           const AutoencoderOptions&, const TrainingOptions&, \
                                           const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
