// Each noisy row's true position: the mean and covariance of a mixture of Gaussian posteriors.
#include "mixture/deconvolution.hpp"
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
          gain_(shape_.dims),
          covariance_(triangle(shape_.dims)) {}

    /// For the rows from i on.
    void find(const double* probabilities, int i, Job& job) {
        total_ = 0;
        std::fill(mean_.begin(), mean_.end(), 0);
        std::fill(covariance_.begin(), covariance_.end(), 0);
        for (Index c = 0; c < shape_.components; ++c) {
            const Bundle share = Bundle::load(probabilities + c * panel_rows + i);
            if (!share.all_zero()) add(c, share, i, job);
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
    void add(Index c, const Bundle& share, int i, Job& job) {
        const Index dims = shape_.dims;
        Convolved& convolved = panels_.convolve(c, i);
        convolved.invert();
        const Bundle before = std::exchange(total_, total_ + share);
        const Bundle pull = where_positive(total_, share / total_, 0);
        for (Index a = 0; a < dims; ++a) {
            if (a % 16 == 15) job.checkpoint();
            const double* const own = panels_.mixture.covariance(c) + a * dims;
            Bundle shift = 0;
            for (Index b = 0; b < dims; ++b) {
                shift = fma(own[b], convolved.solution()[b], shift);
                Bundle gain = 0;
                for (Index t = 0; t < dims; ++t) {
                    gain = fma(own[t],
                               convolved.inverse()[triangle(std::max(t, b), std::min(t, b))], gain);
                }
                gain_[b] = gain;
            }
            step_[a] = panels_.mixture.mean(c)[a] - mean_[a] + shift;
            mean_[a] = fma(pull, step_[a], mean_[a]);
            for (Index b = 0; b <= a; ++b) {
                Bundle& entry = covariance_[triangle(a, b)];
                entry =
                    fma(share, spread(c, a, b, i), fma(pull * before * step_[a], step_[b], entry));
            }
        }
    }

    /// Entry (a, b) of V - K V, given row a of the gain K = V T^-1. In a column that was seen this
    /// equals K S, which keeps its digits however small the errors are.
    Bundle spread(Index c, Index a, Index b, int i) const {
        const NoisyRows& rows = panels_.rows;
        const double* const own = panels_.mixture.covariance(c) + b * shape_.dims;
        Bundle missing = own[a], seen = rows.correlated ? 0 : gain_[b] * rows.variance(b, i);
        for (Index t = 0; t < shape_.dims; ++t) {
            missing = fma(gain_[t], -own[t], missing);
            if (rows.correlated) seen = fma(gain_[t], rows.covariance(t, b, i), seen);
        }
        return where_positive(rows.seen(b, i), seen, missing);
    }

    NoisyPanels& panels_;
    Shape shape_;
    Bundle total_ = 0;
    Array<Bundle> mean_, step_, gain_, covariance_;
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
    const NoisyMixture noisy(mixture, shape);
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
                if (i % Bundle::rows == 0) posterior.find(table.data(), i, job);
                posterior.write(i % Bundle::rows, &result.means[(first + i) * dims],
                                &result.covariances[(first + i) * dims * dims]);
            }
        });
    });
    return result;
}

}  // namespace starfold
