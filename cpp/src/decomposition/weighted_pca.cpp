// Expectation-maximisation for x = mean + C's + e, with s ~ N(0, diag(variances)) and each cell's
// e ~ N(0, noise / w). With equal weights its optimum is plain PCA (Tipping & Bishop 1999). The
// scores' own mean and covariance are refitted too, which speeds it greatly (Liu et al. 1998).
#include <cmath>
#include <numeric>

#include "base/instantiate.hpp"
#include "decomposition/axes.hpp"
#include "decomposition/component_count.hpp"
#include "decomposition/pca.hpp"
#include "decomposition/weighted_sums.hpp"
#include "linalg/vectors.hpp"
#include "spectral/eigenpairs.hpp"

namespace starfold {
namespace {

class Climb {
public:
    Climb(const WeightedRows& rows, Frame frame, Job& job)
        : rows_(rows),
          job_(job),
          balance_(rows, std::move(frame), job),
          size_(row_count(rows.values)),
          dims_(balance_.frame.dims()) {}

    Index most_components() const { return std::min(size_, balance_.live); }

    WeightedPca fit(Index count, const WeightedPcaOptions& options) {
        balance_.suit(count_ = count);
        start(options.seed);
        WeightedPca result;
        for (double before = -infinity; result.steps < options.max_steps && !result.converged;) {
            job_.stage("Weighted steps", result.steps++, options.max_steps);
            const double likelihood = step();
            result.converged =
                likelihood - std::exchange(before, likelihood) < options.tolerance * balance_.cells;
        }
        describe(result);
        return result;
    }

private:
    Slab<const double> axes() const { return {model_.components.data(), count_, dims_, dims_}; }

    void start(std::uint64_t seed) {
        PcaOptions options{{count_}};
        options.seed = seed;
        model_ = fit_pca(filled_rows(rows_, balance_, job_), options, job_);
        least_ = 1e-13 * model_.total_variance / dims_ + 1e-100;
        noise_ = std::max({model_.noise_variance, model_.variances.back() / 100, least_});
    }

    /// Improves the model, and returns the log-likelihood of the one before, less a constant.
    double step() {
        std::vector<double> ridges(count_);
        double deviance = balance_.cells * std::log(noise_);
        for (Index a = 0; a < count_; ++a) {
            ridges[a] = noise_ / std::max(model_.variances[a], least_);
            deviance -= size_ * std::log(ridges[a]);
        }
        const Index pairs = packed(count_ + 1), width = pairs + count_ + 1;
        const Array<double> sums =
            step_sums(rows_, balance_, model_.components, ridges, noise_, job_);
        const Slab<const double> table{sums.data(), dims_ + 1, width, width};
        update(table);
        return -(deviance + table(dims_, pairs + 1)) / 2;
    }

    void update(Slab<const double> table) {
        const Index pairs = packed(count_ + 1);
        Dense<double> loadings(count_ + 1, dims_);  // The last row moves the mean.
        const auto regress = [&](Index begin, Index end) {
            ScoreSolver::Solution room(count_ + 1);
            double explained = 0;
            for (int i = 0; i < panel_rows; ++i) {
                const Index j = std::min(begin + i, end - 1);
                for (Index p = 0; p < pairs; ++p) room.inverses.row(p)[i] = table(j, p);
                for (Index a = 0; a <= count_; ++a) room.sides.row(a)[i] = table(j, pairs + a);
                // A column seen in few rows would overfit, so takes the prior of a unit vector's
                // entry.
                const bool thin = balance_.counts[j] < std::min<double>(3 * count_ + 3, size_ / 2);
                for (Index a = 0; thin && a < count_; ++a)
                    room.inverses.row(packed(a, a))[i] += noise_ * balance_.live;
                room.log_determinants[i] = 0;
            }
            solve_panel(room.inverses, room.sides, room.scores, room.log_determinants);
            for (Index a = 0; a <= count_; ++a) {
                std::copy_n(room.scores.row(a), end - begin, loadings.row(a) + begin);
                explained += dot(room.scores.row(a), room.sides.row(a), end - begin);
            }
            return explained;
        };
        const double explained = job_.reduce(dims_, panel_rows, 0.0, regress, std::plus{});
        noise_ = std::max((table(dims_, pairs) - explained) / balance_.cells, least_);

        const auto mean = [&](Index a, Index b) { return table(dims_, packed(a, b)) / size_; };
        Dense<double> covariance(count_, count_), scaled(count_, dims_);
        for (Index a = 0; a < count_; ++a) {
            for (Index b = 0; b <= a; ++b)
                covariance.row(a)[b] = mean(a, b) - mean(count_, a) * mean(count_, b);
            for (Index j = 0; j < dims_; ++j)
                loadings.row(count_)[j] += mean(count_, a) * loadings.row(a)[j];
        }
        for (Index j = 0; j < dims_; ++j)
            balance_.frame.origin[j] =
                balance_.frame.from_frame(loadings.row(count_)[j] / balance_.factors[j], j);
        Eigenpairs root = dense_eigenpairs(std::move(covariance), 0, count_, job_);
        for (Index i = 0; i < count_ * count_; ++i)
            root.vectors[i] *= std::sqrt(std::max(root.values[i / count_], 0.0));
        multiply(scaled.all(), Update::assign, {root.vectors.data(), count_, count_, count_},
                 loadings.all().some_rows(0, count_), job_);
        model_ = axes_of_rows(std::move(scaled), count_, job_);
    }

    /// In the rows' units, and with the noise in each variance, as plain PCA has it.
    void describe(WeightedPca& result) const {
        const double freedom = size_ / std::max(size_ - 1.0, 1.0), unit = 1 / balance_.frame.scale;
        Dense<double> loadings(count_, dims_);
        for (Index j = 0; j < dims_; ++j) {
            for (Index a = 0; a < count_; ++a) {
                const double length = std::sqrt(std::max(model_.variances[a], 0.0));
                loadings.row(a)[j] =
                    balance_.counts[j] ? axes()(a, j) * length / balance_.factors[j] : 0;
            }
        }
        Pca& model = result.model = axes_of_rows(std::move(loadings), count_, job_);
        const double error_scale = noise_ / (balance_.unit * balance_.unit);
        const double noise = error_scale / balance_.mean_weight * freedom * unit * unit;
        model.total_variance = noise * (balance_.live - count_);
        for (double& variance : model.variances) {
            variance = std::max(variance, 0.0) * freedom * unit * unit + noise;
            model.total_variance += variance;
        }
        model.noise_variance = count_ < balance_.live ? noise : 0;
        model.mean.assign(balance_.frame.origin.begin(), balance_.frame.origin.end());
        result.error_scale = rows_.has_errors() ? error_scale : 1;
        for (Index j = 0; j < dims_; ++j) {
            if (!balance_.counts[j]) result.empty_columns.push_back(j);
        }
    }

    const WeightedRows& rows_;
    Job& job_;
    Balance balance_;  // Its origin follows the model's mean.
    Index size_, dims_, count_ = 0;
    double noise_ = 0;
    double least_ = 0;  // Below this, a variance is rounding.
    Pca model_;
};

WeightedPca fit_weighted(const Source& source, const WeightedPcaOptions& options,
                         const Execution& execution) {
    Job job(execution);
    const Rows& points = source.points;
    require_at_least("max_iter", options.max_steps, 1);
    require(options.tolerance >= 0, "tol must not be negative, but is ", options.tolerance);
    require(!options.keep.by_evidence, "n_components='mle' cannot be used with errors or gaps");
    require(source.weights.size == 0, "PCA takes no weights");
    const WeightedRows rows =
        source.remote ? WeightedRows(source) : WeightedRows(points, source.errors, job);
    Climb climb(rows, frame_of(source, job, Gaps::allowed), job);
    const Index most = components_needed(options.keep, row_count(points), column_count(points));
    const Index count = options.keep.count ? most : climb.most_components();
    require(count <= climb.most_components(), "n_components is ", count, ", but only ",
            climb.most_components(), " columns have values");
    if (!options.keep.fraction) {
        require(count <= max_weighted_components,
                "with errors or gaps, set n_components to at most ", max_weighted_components, "; ",
                count, " are too many");
        return climb.fit(count, options);
    }
    for (Index tried = std::min<Index>(4, count);; tried = std::min(2 * tried, count)) {
        const Pca model = climb.fit(tried, options).model;
        const double sum = std::accumulate(model.variances.begin(), model.variances.end(), 0.0);
        if (sum > options.keep.fraction * model.total_variance || tried == count) {
            return climb.fit(
                count_for_fraction(model.variances, model.total_variance, options.keep.fraction),
                options);
        }
        require(tried < max_weighted_components, "with errors or gaps, at most ", tried,
                " components can be fitted, and they explain only ", sum / model.total_variance);
    }
}

}  // namespace

template <class T>
WeightedPca weighted_pca(MatrixView<T> points, MatrixView<T> errors,
                         const WeightedPcaOptions& options, const Execution& execution) {
    require_shape(points);
    return fit_weighted(Observations{points, Noise::sigmas, errors}, options, execution);
}

WeightedPca weighted_pca(const Parts& parts, const WeightedPcaOptions& options,
                         const Execution& execution) {
    return fit_weighted(source_of(parts), options, execution);
}

#define INSTANTIATE(T)                                                                         \
    template WeightedPca weighted_pca(MatrixView<T>, MatrixView<T>, const WeightedPcaOptions&, \
                                      const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
