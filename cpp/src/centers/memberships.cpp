#include "centers/memberships.hpp"

#include "base/exp_log.hpp"
#include "linalg/products.hpp"

namespace starfold {
namespace {

using simd::Doubles;

}  // namespace

Memberships::Memberships(const Sample& sample, const Array<double>& centers, double fuzzifier)
    : sample_(sample),
      centers_(centers),
      clusters_(centers.size() / sample.dims()),
      fuzzifier_(fuzzifier),
      panel_(panel_rows * sample.dims()),
      weights_(panel_rows),
      shares_(panel_rows * clusters_),
      pulls_(panel_rows * clusters_) {}

void Memberships::load(Index first, int count) {
    const Index dims = sample_.dims();
    load_panel(sample_.rows, first, count, sample_.frame, panel_.data());
    load_weights(sample_.weights, first, count, weights_.data());
    double* const squares = pulls_.data();
    const auto keep = [squares](Index c, Index i, Doubles square) {
        // The floor shares a row that lies on several centres equally among them.
        simd::store(squares + c * panel_rows + i, simd::max(square, simd::broadcast(1e-290)));
    };
    for_products<double>({centers_.data(), dims}, clusters_, {panel_.data(), panel_rows},
                         panel_rows, dims, add_square_difference, keep);
    if (fuzzifier_ == 2) return share_out([](Doubles x, double) { return x; });
    share_out([](Doubles x, double exponent) { return simd::exp(exponent * simd::log(x)); });
}

/// With q = D_min^2 / D^2, which is at most 1, and S the sum of r = q^(1 / (m - 1)):
/// u = r / S, and u^m = u q / S^(m - 1). So each pair takes one power, and none can overflow.
template <class Power>
void Memberships::share_out(const Power& power) {
    const double exponent = 1 / (fuzzifier_ - 1);
    for (int i = 0; i < panel_rows; i += double_lanes) {
        double *const shares = &shares_[i], *const pulls = &pulls_[i];
        const Index end = clusters_ * panel_rows;
        Doubles least = simd::load(pulls), total{}, squares{};
        for (Index c = 0; c < end; c += panel_rows) least = simd::min(least, simd::load(pulls + c));
        for (Index c = 0; c < end; c += panel_rows) {
            const Doubles ratio = least / simd::load(pulls + c), share = power(ratio, exponent);
            simd::store(shares + c, share);
            simd::store(pulls + c, share * ratio);
            total += share;
            squares = simd::fma(share, share, squares);
        }
        const Doubles part = 1 / total, weight = simd::load(&weights_[i]);
        const Doubles damped = weight * power(part, fuzzifier_ - 1), factor = damped * part;
        for (Index c = 0; c < end; c += panel_rows) {
            simd::store(shares + c, simd::load(shares + c) * part);
            simd::store(pulls + c, simd::load(pulls + c) * factor);
        }
        objective_ += damped * least;
        crispness_ += weight * squares * part * part;
    }
}

Array<double> pull_sums(const Sample& sample, const Array<double>& centers, double fuzzifier,
                        Job& job) {
    if (sample.remote) return sample.remote->add(pull_sums, sample, centers, fuzzifier, job);
    const Index dims = sample.dims(), clusters = centers.size() / dims;
    // A column of ones after the rows' own makes the same product add up the pulls.
    const Index stride = simd::padded<double>(dims + 1), length = clusters * stride;
    const Array<double> moved = sample.frame.to_frame(centers);
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        Memberships memberships(sample, moved, fuzzifier);
        Array<double> rows(panel_rows * stride, 1.0);
        for_panels(begin, end, job, [&](Index first, int count) {
            memberships.load(first, count);
            load_rows(sample.rows, first, count, sample.frame, rows.data(), stride);
            const auto add = [sums, stride](Index c, Index j, Doubles part) {
                simd::store(sums + c * stride + j, simd::load(sums + c * stride + j) + part);
            };
            for_products<double>({memberships.pulls(), panel_rows}, clusters, {rows.data(), stride},
                                 stride, count, add_product, add);
        });
        sums[length] += memberships.objective();
        sums[length + 1] += memberships.crispness();
    };
    return job.sum(sample.size(), panel_grain(2 * clusters * (dims + 8)), length + 2, add_rows);
}

FuzzySums fuzzy_sums(const Sample& sample, const Array<double>& centers, double fuzzifier,
                     Job& job) {
    const Array<double> sums = pull_sums(sample, centers, fuzzifier, job);
    const Index dims = sample.dims(), clusters = centers.size() / dims;
    const Index length = sums.size() - 2, stride = length / clusters;
    CenterSums pulls{dims};
    pulls.values.assign(clusters * pulls.width(), 0.0);
    for (Index c = 0; c < clusters; ++c) {
        double* const values = &pulls.values[c * pulls.width()];
        std::copy_n(&sums[c * stride], dims, values);
        values[pulls.place_of(CenterSums::weight)] = sums[c * stride + dims];
    }
    return {std::move(pulls), sums[length], sums[length + 1]};
}

}  // namespace starfold
