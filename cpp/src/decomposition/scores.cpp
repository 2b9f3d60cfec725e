// Between rows and their scores.
#include <cmath>

#include "base/instantiate.hpp"
#include "decomposition/affine.hpp"
#include "decomposition/score_solver.hpp"
#include "linalg/panel.hpp"
#include "starfold/pca.hpp"

namespace starfold {
namespace {

struct Axes {
    explicit Axes(const PcaView& view)
        : model(view),
          count(view.variances.size),
          dims(view.mean.size),
          components{view.components.data, count, dims, dims},
          frame{{view.mean.begin(), view.mean.end()}} {
        require(count > 0 && dims > 0, "the model is empty");
        require_size("the components", view.components.size, count * dims);
        require(!std::isnan(view.noise_variance + view.error_scale), "the model's noise is NaN");
    }

    /// A variance of zero counts as the rounding of the largest, so that it can divide.
    double variance(Index a) const {
        return std::max(model.variances[a] > 0 ? model.variances[a] : 1e-30 * model.variances[0],
                        1e-300);
    }

    /// What a score of 1 stands for.
    double unit(Index a) const {
        return model.whiten && model.variances[0] > 0 ? std::sqrt(variance(a)) : 1;
    }

    /// The components, each times factor(its unit). Without whitening, `room` is not needed.
    template <class Factor>
    Slab<const double> scaled(const Factor& factor, Dense<double>& room) const {
        if (!model.whiten) return components;
        room = Dense<double>(count, dims);
        for (Index a = 0; a < count; ++a) {
            const double times = factor(unit(a));
            for (Index j = 0; j < dims; ++j) room.row(a)[j] = components(a, j) * times;
        }
        return room.all();
    }

    const PcaView& model;
    Index count, dims;
    Slab<const double> components;
    Frame frame;
};

/// The rows that `picks` lists, which have errors or gaps.
template <class T>
void solve_scores(const WeightedRows& rows, const Array<Id>& picks, const Axes& axes, T* scores,
                  Job& job) {
    Frame frame = axes.frame;
    if (axes.model.variances[0] > 0)
        frame.scale = std::ldexp(1.0, -std::ilogb(axes.variance(0)) / 2);
    frame.admit(rows.values, job, axes.model.takes_gaps ? Gaps::allowed : Gaps::refused);
    const double square = frame.scale * frame.scale, last = axes.variance(axes.count - 1);
    const double noise = rows.has_errors()
                             ? axes.model.error_scale
                             : std::max(axes.model.noise_variance, 1e-8 * last) * square;
    std::vector<double> ridges(axes.count), factors(axes.count);
    for (Index a = 0; a < axes.count; ++a) {
        ridges[a] = noise / (axes.variance(a) * square);
        factors[a] = 1 / (frame.scale * axes.unit(a));
    }
    const ScoreSolver solver(axes.components, ridges, job);
    const Index cost = packed(axes.count + 1) * (axes.dims + axes.count);
    job.for_blocks(picks.size(), panel_grain(cost) + 3 * panel_rows, [&](Index begin, Index end) {
        WeightedPanel panel(axes.dims);
        ScoreSolver::Solution solution(axes.count);
        for_panels(begin, end, job, [&](Index first, int height) {
            panel.load(rows, &picks[first], height, frame);
            solver.solve(panel, false, solution);
            for (int i = 0; i < height; ++i) {
                for (Index a = 0; a < axes.count; ++a)
                    scores[picks[first + i] * axes.count + a] =
                        solution.scores.row(a)[i] * factors[a];
            }
        });
    });
}

}  // namespace

template <class T>
Array<T> pca_scores(MatrixView<T> points, MatrixView<T> errors, const PcaView& model,
                    const Execution& execution) {
    Job job(execution);
    job.stage("Projecting");
    const Axes axes(model);
    const Index count = axes.count;
    axes.frame.admit_shape(points);
    const WeightedRows rows(points, errors, job);
    Array<T> scores(points.rows * count);
    const auto project = [&] {
        const auto inverse = [](double unit) {
            return std::min<double>(1 / unit, std::numeric_limits<T>::max());
        };
        Dense<double> room;
        const AffineMap<T> map(model.mean, axes.scaled(inverse, room).transposed(), {}, job);
        return map.apply(points, scores.data(), job);
    };
    if (rows.has_errors() || !project()) {
        const auto is_open = [&](Index i) {
            return rows.has_errors() || !std::isfinite(scores[i * count]);
        };
        solve_scores(rows, job.filter<Id>(points.rows, is_open), axes, scores.data(), job);
    }
    return scores;
}

template <class T>
Array<T> pca_rows(MatrixView<T> scores, const PcaView& model, const Execution& execution) {
    Job job(execution);
    job.stage("Rebuilding");
    const Axes axes(model);
    const Index dims = axes.dims;
    require(scores.cols == axes.count, "the scores have ", scores.cols,
            " columns, but the model has ", axes.count, " components");
    require_memory(1.0 * sizeof(T) * scores.rows * dims, "the rows", "rebuild fewer at a time");
    Dense<double> room;
    const AffineMap<T> map({}, axes.scaled([](double unit) { return unit; }, room), model.mean,
                           job);
    Array<T> rows(scores.rows * dims);
    if (!map.apply(scores, rows.data(), job)) checked_magnitude(scores, max_magnitude, job);
    return rows;
}

template <class T>
Array<double> pca_log_density(MatrixView<T> points, const PcaView& model,
                              const Execution& execution) {
    Job job(execution);
    job.stage("Densities");
    const Axes axes(model);
    const Index count = axes.count, dims = axes.dims;
    axes.frame.admit(points, job);
    const double noise = model.noise_variance;
    require(
        model.variances[count - 1] > 0 && (count == dims || noise > 0),
        "the model has no variance in some direction, so has no density; keep fewer components");
    double constant =
        dims * std::log(6.283185307179586) + (count < dims ? (dims - count) * std::log(noise) : 0);
    for (const double variance : model.variances) constant += std::log(variance);
    Array<double> densities(points.rows);
    job.for_blocks(points.rows, panel_grain(dims * (count + 8)), [&](Index begin, Index end) {
        Dense<double> panel(dims, panel_rows), scores(count, panel_rows);
        for_panels(begin, end, job, [&](Index first, int height) {
            double squares[panel_rows] = {};
            const auto add = [&](const double* offsets, double variance) {
                const double unit = 1 / std::sqrt(variance);
                for (int i = 0; i < panel_rows; ++i)
                    squares[i] += (offsets[i] * unit) * (offsets[i] * unit);
            };
            load_panel(points, first, height, axes.frame, panel.row(0));
            multiply(scores.all(), Update::assign, axes.components, panel.all());
            for (Index a = 0; a < count; ++a) add(scores.row(a), model.variances[a]);
            if (count < dims) {
                multiply(panel.all(), Update::subtract, axes.components.transposed(), scores.all());
                for (Index j = 0; j < dims; ++j) add(panel.row(j), noise);
            }
            for (int i = 0; i < height; ++i) densities[first + i] = -(constant + squares[i]) / 2;
        });
    });
    return densities;
}

#define INSTANTIATE(T)                                                                            \
    template Array<T> pca_scores(MatrixView<T>, MatrixView<T>, const PcaView&, const Execution&); \
    template Array<T> pca_rows(MatrixView<T>, const PcaView&, const Execution&);                  \
    template Array<double> pca_log_density(MatrixView<T>, const PcaView&, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
