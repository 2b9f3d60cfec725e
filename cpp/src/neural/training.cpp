#include <numeric>

#include "base/instantiate.hpp"
#include "neural/reader.hpp"
#include "neural/trainer.hpp"

namespace starfold {
namespace {

using namespace neural;

/// Makes room for inputs and weights, and finds them.
void weigh(TrainingSet& set, const Scaler& scaler, const Autoencoder& model, Job& job) {
    const Index columns = model.widths[0], rows = set.targets.size() / columns;
    set.inputs.resize(rows * columns), set.weights.resize(rows * columns);
    const Filler filler(model, job);
    const float floor = model.error_floor;
    const auto add = [&](Index begin, Index end, double* sums) {
        Filler::Room room;
        for_panels(begin, end, job, [&](Index first, int count) {
            const Slab<float> inputs{&set.inputs[first * columns], count, columns, columns};
            const Slab<float> variances{&set.weights[first * columns], count, columns, columns};
            std::fill_n(variances.data, count * columns, 0.0f);
            const simd::Mask doubtful = scaler.read(first, inputs, variances);
            std::copy_n(inputs.data, count * columns, &set.targets[first * columns]);
            filler.fill(inputs, variances, doubtful, room);
            double cells = 0, weight = 0, noise = 0;
            for (float* cell = variances.data; cell < variances.data + count * columns; ++cell) {
                const float variance = std::exchange(*cell, floor / simd::max(*cell, floor));
                cells += variance < unknown, weight += *cell;
                noise += (variance < unknown) * simd::min(variance, floor);
            }
            sums[0] += cells, sums[1] += weight, sums[2] += noise;
        });
    };
    const Array<double> sums = job.sum(rows, panel_grain(256 * columns) + panel_rows, 3, add);
    if (sums[1] > 0) set.mean_weight = sums[1] / sums[0], set.noise = sums[2] / sums[1];
}

TrainingSet read_set(const Rows& points, const Rows& errors, const Autoencoder& model, Job& job) {
    job.stage("Scaling");
    check_model(model);
    const Scaler scaler(points, errors, model);
    const Index rows = row_count(points), columns = model.widths[0];
    require_memory(12.0 * rows * columns, "the scaled rows", "pass them in batches to partial_fit");
    TrainingSet set;
    set.targets.resize(rows * columns);
    std::atomic<bool> weighted{false};
    job.for_blocks(rows, grain_for(columns / 4), [&](Index begin, Index end) {
        Dense<float> variances(std::min<Index>(panel_rows, end - begin), columns);
        for_panels(begin, end, job, [&](Index first, int count) {
            const Slab<float> targets{&set.targets[first * columns], count, columns, columns};
            if (!weighted.load(relaxed) && scaler.read(first, targets, variances.all()))
                weighted = true;
        });
    });
    if (weighted) weigh(set, scaler, model, job);
    return set;
}

}  // namespace

template <class T>
TrainingSet training_set(MatrixView<T> points, MatrixView<T> errors, const Autoencoder& model,
                         const Execution& execution) {
    Job job(execution);
    return read_set(points, errors, model, job);
}

LossHistory train_autoencoder(Autoencoder& model, Adam& adam, const TrainingSet& set,
                              const TrainingOptions& options, const Execution& execution) {
    Job job(execution);
    check_model(model);
    require_size("the inputs", set.inputs.size(), set.weights.empty() ? 0 : set.targets.size());
    require_size("the cells' weights", set.weights.size(), set.inputs.size());
    Schedule schedule(set.targets.size() / model.widths[0], options, adam.steps);
    const double units = std::accumulate(model.widths.begin(), model.widths.end(), 64.0);
    require_memory(24 * units * schedule.batch(), "a batch", "lower batch_size");
    Trainer trainer(model, adam, set, schedule.batch(), options.seed, job);

    const bool judged = !schedule.held_out().empty();
    Array<float> weights = model.weights;
    double misfit = model.misfit;
    const auto record = [&](const Outcome& outcome) {
        if (schedule.record(outcome.loss)) weights = trainer.weights(), misfit = outcome.misfit;
        return outcome.loss;
    };
    if (judged) record(trainer.judge(schedule.held_out()));
    LossHistory history;
    while (!schedule.finished()) {
        job.stage("Training", 1000 * schedule.progress(), 1000);
        const Outcome outcome = trainer.learn(schedule.next());
        history.learnt.push_back(judged ? outcome.loss : record(outcome));
        if (judged) history.held_out.push_back(record(trainer.judge(schedule.held_out())));
    }
    adam = trainer.adam();
    model.weights = std::move(weights), model.misfit = misfit, model.noise = set.noise;
    return history;
}

#define INSTANTIATE(T)                                                                  \
    template TrainingSet training_set(MatrixView<T>, MatrixView<T>, const Autoencoder&, \
                                      const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
