// Each noisy row's true position: the mean and covariance of a mixture of Gaussian posteriors.
#include "mixture/convolved.hpp"
#include "mixture/deconvolution.hpp"
#include "mixture/shares.hpp"

namespace starfold {
namespace {

using simd::Doubles;
constexpr int lanes = simd::lanes<double>;

/// For one vector of rows at a time.
class Posterior {
public:
    Posterior(const NoisyDensity& density, const NoisyRows& rows)
        : density_(density),
          rows_(rows),
          dims_(rows.dims),
          convolved_(dims_),
          mean_(dims_),
          step_(dims_),
          gain_(dims_),
          covariance_(triangle(dims_)) {}

    /// For the rows from i on.
    void find(const double* probabilities, int i) {
        total_ = Doubles{};
        std::fill(mean_.begin(), mean_.end(), Doubles{});
        std::fill(covariance_.begin(), covariance_.end(), Doubles{});
        for (Index c = 0; c < density_.sum_shape.components; ++c) {
            const Doubles share = simd::load(probabilities + c * panel_rows + i);
            if (simd::at_most(share, Doubles{}) != simd::first_bits(lanes)) add(c, share, i);
        }
    }

    void write(int lane, double* mean, double* covariance) const {
        for (Index a = 0; a < dims_; ++a) {
            mean[a] = mean_[a][lane];
            for (Index b = 0; b <= a; ++b) {
                covariance[a * dims_ + b] = covariance[b * dims_ + a] =
                    covariance_[triangle(a, b)][lane];
            }
        }
    }

private:
    /// Updates a running mean and covariance (West 1979), in which no large terms cancel.
    void add(Index c, Doubles share, int i) {
        density_.checkpoint();
        const double *const centre = density_.mean(c), *const own = density_.covariance(c);
        convolved_.factorize(rows_, i, centre, own);
        convolved_.invert();
        const Doubles before = total_;
        total_ += share;
        const Doubles pull = total_ > 0 ? share / total_ : Doubles{};
        for (Index a = 0; a < dims_; ++a) {
            Doubles shift{};
            for (Index b = 0; b < dims_; ++b) {
                shift += own[a * dims_ + b] * convolved_.solution(b);
                gain_[b] = Doubles{};
                for (Index t = 0; t < dims_; ++t) {
                    gain_[b] +=
                        own[a * dims_ + t] * convolved_.lower(std::max(t, b), std::min(t, b));
                }
            }
            step_[a] = centre[a] - mean_[a] + shift;
            mean_[a] += pull * step_[a];
            for (Index b = 0; b <= a; ++b) {
                covariance_[triangle(a, b)] +=
                    share * spread(own, a, b, i) + pull * before * step_[a] * step_[b];
            }
        }
    }

    /// Entry (a, b) of V - K V, given row a of the gain K = V T^-1. In a column that was seen this
    /// equals K S, which keeps its digits however small the errors are.
    Doubles spread(const double* own, Index a, Index b, int i) const {
        Doubles missing = simd::broadcast(own[a * dims_ + b]), seen{};
        for (Index t = 0; t < dims_; ++t) {
            missing -= gain_[t] * own[t * dims_ + b];
            if (rows_.correlated) seen += gain_[t] * rows_.covariance(t, b, i);
        }
        if (!rows_.correlated) seen = gain_[b] * rows_.variance(b, i);
        return rows_.seen(b, i) > 0 ? seen : missing;
    }

    const NoisyDensity& density_;
    const NoisyRows& rows_;
    Index dims_;
    Convolved<0> convolved_;
    Doubles total_{};
    Array<Doubles> mean_, step_, gain_, covariance_;
};

}  // namespace

Deconvolved deconvolve(const Mixture& mixture, const Observations& data,
                       const Execution& execution) {
    Job job(execution);
    require(data.noise != Noise::none, "only noisy rows can be deconvolved");
    const Shape shape = checked_shape(mixture, data.noise);
    check_observations(data, shape.dims, job);
    const Index size = row_count(data.points), dims = shape.dims;
    require_memory(8.0 * size * dims * dims, "the posterior covariances",
                   "pass fewer rows at a time");
    Deconvolved result{Array<double>(size * dims), Array<double>(size * dims * dims)};
    const NoisyDensity density(mixture, job);
    job.stage("Deconvolving");
    job.for_blocks(size, density.sum_shape.grain(size), [&](Index begin, Index end) {
        NoisyRows rows(data);
        Posterior posterior(density, rows);
        Array<double> table(shape.components * panel_rows);
        RowScores scores;
        for_panels(begin, end, job, [&](Index first, int count) {
            rows.load(first, count);
            density.score(rows, table.data());
            to_probabilities(table.data(), shape.components, negligible, scores);
            for (int i = 0; i < count; ++i) {
                if (i % lanes == 0) posterior.find(table.data(), i);
                posterior.write(i % lanes, &result.means[(first + i) * dims],
                                &result.covariances[(first + i) * dims * dims]);
            }
        });
    });
    return result;
}

}  // namespace starfold
