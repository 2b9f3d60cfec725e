#include "starfold/minibatch.hpp"

#include <numeric>

#include "base/instantiate.hpp"
#include "centers/batch.hpp"
#include "centers/seeding.hpp"

namespace starfold {
namespace {

/// Each purpose has a random stream of its own, apart from those of the starts.
Random stream_of(const MiniBatchOptions& options, Index step, int purpose) {
    return Random(~options.start.seed).stream(step).stream(purpose);
}

Array<double> best_start(const Sample& sample, const RowLottery& lottery,
                         const MiniBatchOptions& options, Job& job) {
    require_at_least("init_size", options.start_rows, 1);
    const Starts starts(options.start, options.clusters, sample, job);
    const Index size =
        options.start_rows < options.clusters ? 3 * options.clusters : options.start_rows;
    const Index count = std::min(size, sample.size());
    const auto get = [&](Index start) {
        if (count == sample.size() || options.start.centers.data)
            return starts.get(start, sample, job);
        const Array<double> few =
            sample.copy(lottery.draw_many(stream_of(options, start, 0), count));
        return starts.get(start, {sample.view(few), {}, sample.frame, double(count)}, job);
    };
    if (starts.size() == 1) return get(0);

    const Batch judges{lottery.draw_many(stream_of(options, 0, 1), count)};
    Array<double> best;
    double least = infinity;
    for (Index start = 0; start < starts.size(); ++start) {
        Array<double> centers = get(start);
        const double inertia = summarize(sample, judges, centers, job).second;
        if (start == 0 || improves(inertia, least)) least = inertia, best = std::move(centers);
    }
    return best;
}

/// Moves the starved centres to rows of the batch, at most one for every two rows.
void reassign(MiniBatchModel& model, const Sample& sample, const Batch& batch,
              const MiniBatchOptions& options) {
    const double least =
        options.reassignment_ratio * *std::max_element(model.counts.begin(), model.counts.end());
    std::vector<Id> rows, order(model.counts.size());
    for (const Id row : batch.rows) {
        if (weight_of(batch.weights, row) > 0) rows.push_back(row);
    }
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](Id a, Id b) { return model.counts[a] < model.counts[b]; });
    std::size_t starved = 0;
    while (starved + 1 < order.size() && starved < rows.size() / 2 &&
           model.counts[order[starved]] < least)
        ++starved;

    const Random random = stream_of(options, model.steps, 2);
    for (std::size_t i = 0; i < starved; ++i) {
        std::swap(rows[i], rows[i + random.below(rows.size() - i, i)]);
        copy_row(sample.rows, rows[i], &model.centers[order[i] * sample.dims()]);
        model.counts[order[i]] = model.counts[order[starved]];  // Or it would move again at once.
    }
}

/// Makes each centre the mean of all that it has been given. Returns the batch's inertia.
double advance(MiniBatchModel& model, const Sample& sample, const Batch& batch,
               const MiniBatchOptions& options, Job& job) {
    auto [sums, inertia] = summarize(sample, batch, model.centers, job);
    const Index clusters = model.counts.size(), dims = sample.dims();
    model.rows_since_reassignment += batch.rows.size();
    const bool is_due = model.rows_since_reassignment >= 10 * clusters ||
                        std::count(model.counts.begin(), model.counts.end(), 0.0) > 0;
    const Array<double> shifts = Tally::shifts_of(sample.frame);
    Tally tally(sample.frame, shifts);
    for (Index c = 0; c < clusters; ++c) {
        if (!(sums.weight(c) > 0)) continue;
        tally.add(&model.centers[c * dims], model.counts[c], sums.of(c));
        model.counts[c] = sums.weight(c);
    }
    sums.place(sample.frame, model.centers, job);
    if (is_due) {
        model.rows_since_reassignment = 0;
        reassign(model, sample, batch, options);
    }
    ++model.steps;
    return inertia;
}

void check(const MiniBatchOptions& options) {
    require_at_least("batch_size", options.batch_size, 1);
    require_at_least("max_iter", options.max_epochs, 1);
    require_at_least("tol", options.tolerance, 0);
    require_at_least("reassignment_ratio", options.reassignment_ratio, 0);
}

MiniBatchModel fit(const Rows& points, const MiniBatchOptions& options, Job& job) {
    check(options);
    const Sample sample = Sample::to_fit(points, options.weights, job);
    const RowLottery lottery(sample);
    MiniBatchModel model{best_start(sample, lottery, options, job),
                         Array<double>(options.clusters, 0.0)};
    const Index size = std::min(options.batch_size, sample.size());
    const Index steps = std::min(1e18, 1.0 * options.max_epochs * sample.size() / size);
    const double tolerance =
        options.tolerance > 0 ? options.tolerance * mean_variance(sample, job) : -1;
    const double forgetting = std::min(1.0, 2.0 * size / (sample.size() + 1));

    double smoothed = 0, lowest = infinity;
    for (Index idle = 0; model.steps < steps;) {
        job.stage("Mini-batches", model.steps, steps);
        const Batch batch{lottery.draw_many(stream_of(options, model.steps, 3), size)};
        const Array<double> before = model.centers;
        const double inertia = advance(model, sample, batch, options, job) / size;
        // The first batch measures only the start, so it is left out of the running mean.
        smoothed += (model.steps <= 2 ? 1 : forgetting) * (inertia - smoothed);
        if (model.steps == 1) continue;
        idle = smoothed < lowest ? 0 : idle + 1;
        lowest = std::min(lowest, smoothed);
        if (options.patience >= 0 && idle >= options.patience) break;
        if (squared_shift(before, model.centers, sample.frame) <= tolerance) break;
    }
    model.inertia = sample.in_squared_units(smoothed * sample.total_weight);
    return model;
}

void step(MiniBatchModel& model, const Rows& points, const MiniBatchOptions& options, Job& job) {
    for (const Index count : {model.steps, model.rows_since_reassignment})
        require(count >= 0 && count < Index{1} << 62, "the model's counts are out of range");
    check(options);
    const Sample sample = Sample::to_fit(points, options.weights, job);
    if (model.centers.empty()) {
        model = {best_start(sample, RowLottery(sample), options, job),
                 Array<double>(options.clusters, 0.0)};
    }
    require_size("the model's centres", model.centers.size(), model.counts.size() * sample.dims());
    sample.frame.admit(sample.view(model.centers), job);
    Batch batch{Array<Id>(sample.size()), sample.weights};
    std::iota(batch.rows.begin(), batch.rows.end(), 0);
    model.inertia = sample.in_squared_units(advance(model, sample, batch, options, job));
}

}  // namespace

template <class T>
MiniBatchModel minibatch_kmeans(MatrixView<T> points, const MiniBatchOptions& options,
                                const Execution& execution) {
    Job job(execution);
    return fit(points, options, job);
}

template <class T>
MiniBatchModel minibatch_step(MiniBatchModel model, MatrixView<T> points,
                              const MiniBatchOptions& options, const Execution& execution) {
    Job job(execution);
    step(model, points, options, job);
    return model;
}

#define INSTANTIATE(T)                                                                             \
    template MiniBatchModel minibatch_kmeans(MatrixView<T>, const MiniBatchOptions&,               \
                                             const Execution&);                                    \
    template MiniBatchModel minibatch_step(MiniBatchModel, MatrixView<T>, const MiniBatchOptions&, \
                                           const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
