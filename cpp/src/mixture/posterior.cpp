// Each noisy row's true position: the mean and covariance of a mixture of Gaussian posteriors.
#include "mixture/noisy_panels.hpp"
#include "mixture/shares.hpp"

namespace starfold {
namespace {

/// For one bundle of rows at a time.
class Posterior {
public:
    explicit Posterior(NoisyPanels& panels)
        : panels_(panels),
          shape_(panels.mixture.shape),
          mean_(shape_.dims),
          step_(shape_.dims),

          covariance_(triangle(shape_.dims)) {}

    /// For the rows from i on.
    void find(const double* probabilities, int i) {
        total_ = 0;
        std::fill(mean_.begin(), mean_.end(), 0);
        std::fill(covariance_.begin(), covariance_.end(), 0);
        for (Index c = 0; c < shape_.components; ++c) {
            const Bundle share = Bundle::load(probabilities + c * panel_rows + i);
            if (!share.all_zero()) add(c, share, i);
        }
    }

    void write(int row, double* mean, double* covariance) const {
        const Index dims = shape_.dims;
        for (Index a = 0; a < dims; ++a) {
            mean[a] = mean_[a][row];
            for (Index b = 0; b <= a; ++b) {
                covariance[a * dims + b] = covariance[b * dims + a] =
                    covariance_[triangle(a, b)][row];
            }
        }
    }

private:
    /// Updates a running mean and covariance (West 1979), in which no large terms cancel.
    void add(Index c, const Bundle& share, int i) {
        const Conditional& part = panels_.condition(c, i);
        const Bundle before = std::exchange(total_, total_ + share);
        const Bundle pull = where_positive(total_, share / total_, 0);
        for (Index a = 0, n = 0; a < shape_.dims; ++a) {
            step_[a] = panels_.mixture.mean(c)[a] - mean_[a] + part.shifts[a];
            mean_[a] = fma(pull, step_[a], mean_[a]);
            const Bundle weighted = pull * before * step_[a];
            for (Index b = 0; b <= a; ++b, ++n) {
                covariance_[n] =
                    fma(share, part.spreads[n], fma(weighted, step_[b], covariance_[n]));
            }
        }
    }

    NoisyPanels& panels_;
    Shape shape_;
    Bundle total_ = 0;
    Array<Bundle> mean_, step_, covariance_;
};

}  // namespace

Deconvolved deconvolve(const MixtureView& mixture, const Observations& data,
                       const Execution& execution) {
    Job job(execution);
    require(data.noise != Noise::none, "only noisy rows can be deconvolved");
    const Shape shape = convolved_shape(checked_shape(mixture, data.noise), Noise::covariances);
    check_observations(data, shape.dims, job);
    const Index size = row_count(data.points), dims = shape.dims;
    require_memory(8.0 * size * dims * dims, "the posterior covariances",
                   "pass fewer rows at a time");
    Deconvolved result{Array<double>(size * dims), Array<double>(size * dims * dims)};
    const NoisyMixture noisy(mixture, shape, job);
    job.stage("Deconvolving");
    job.for_blocks(size, shape.grain(size), [&](Index begin, Index end) {
        NoisyPanels panels(noisy, data, job);
        Posterior posterior(panels);
        Array<double> table(shape.components * panel_rows);
        RowScores scores;
        for_panels(begin, end, job, [&](Index first, int count) {
            panels.score(first, count, table.data());
            to_probabilities(table.data(), shape.components, negligible, scores);
            for (int i = 0; i < count; ++i) {
                if (i % Bundle::rows == 0) posterior.find(table.data(), i);
                posterior.write(i % Bundle::rows, &result.means[(first + i) * dims],
                                &result.covariances[(first + i) * dims * dims]);
            }
        });
    });
    return result;
}

}  // namespace starfold
