#include "tsne/affinities.hpp"

#include <cmath>

#include "base/exp_log.hpp"

namespace starfold::sne {
namespace {

using simd::Floats;
constexpr float negligible = 1e-20f;  // Smaller weights would lead to slow, subnormal products.

/// A change of units can swap neighbours that are equally far, and with them the order of sums.
void order_ties(const float* distances, Id* ids, Index count) {
    for (Index first = 0, last; first < count; first = last) {
        for (last = first + 1; last < count && distances[last] == distances[first];) ++last;
        if (last - first > 1) std::sort(ids + first, ids + last);
    }
}

/// Turns one list's distances into probabilities.
class Calibrator {
public:
    explicit Calibrator(Index longest)
        : gaps_(simd::padded<float>(longest)), weights_(gaps_.size()) {}

    void operator()(float* distances, Index count, double perplexity) {
        if (count == 0) return;
        if (perplexity >= count) perplexity = (count + 1) / 2.0;
        read_gaps(distances, count, perplexity);
        // Newton's method on the logarithm of the precision, kept within a shrinking bracket.
        double low = -20, high = 40, guess = 1, total = 1;
        for (int step = 0; step < 60; ++step) {
            const double precision = std::exp(guess);
            const auto [sum, mean, variance] = weigh(precision, count);
            const double excess = std::log(sum / perplexity) + precision * mean;
            total = sum;
            if (std::abs(excess) < 1e-5 || high - low < 1e-5) break;
            (excess > 0 ? low : high) = guess;
            const double slope = std::max(precision * precision * variance, 1e-30);
            guess += std::clamp(excess / slope, -3.0, 3.0);
            if (!(guess > low && guess < high)) guess = (low + high) / 2;
        }
        const float scale = 1 / total;
        for (Index i = 0; i < count; ++i) {
            distances[i] = weights_[i] < negligible ? 0 : weights_[i] * scale;
        }
    }

private:
    /// Squared distances beyond the nearest's, in units of that at the rank of the perplexity.
    void read_gaps(const float* distances, Index count, double perplexity) {
        const double nearest = distances[0];
        const auto gap = [&](Index i) {
            return (distances[i] - nearest) * (distances[i] + nearest);
        };
        const double typical = gap(std::min<Index>(perplexity, count - 1));
        const double scale = typical > 0 ? 1 / typical : 1;
        for (Index i = 0; i < count; ++i) gaps_[i] = std::min(gap(i) * scale, 1e15);
        std::fill(gaps_.begin() + count, gaps_.end(), 1e15f);
    }

    /// Sets the weights, and gives their sum, and the mean and the variance of the gaps under them.
    std::array<double, 3> weigh(float precision, Index count) {
        Floats sums{}, firsts{}, seconds{};
        for (Index i = 0; i < count; i += float_lanes) {
            const Floats gaps = simd::load(&gaps_[i]), weights = simd::exp(gaps * -precision);
            simd::store(&weights_[i], weights);
            sums += weights;
            firsts += weights * gaps;
            seconds += weights * gaps * gaps;
        }
        const double sum = simd::sum(sums), mean = simd::sum(firsts) / sum;
        return {sum, mean, simd::sum(seconds) / sum - mean * mean};
    }

    Array<float> gaps_, weights_;
};

}  // namespace

SymmetricGraph affinities(NearLists lists, double perplexity, Job& job) {
    job.stage("Affinities");
    job.for_blocks(lists.size(), grain_for(4 * lists.k), [&](Index begin, Index end) {
        Calibrator calibrate(lists.k);
        for (Index i = begin; i < end; ++i) {
            float* const distances = lists.distances.data() + i * lists.k;
            order_ties(distances, lists.ids.data() + i * lists.k, lists.counts[i]);
            calibrate(distances, lists.counts[i], perplexity);
        }
    });
    return symmetrize(std::move(lists), std::plus<float>{}, job);
}

}  // namespace starfold::sne
