#include "centers/memberships.hpp"

#include "base/exp_log.hpp"
#include "base/transpose.hpp"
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
      panel_(panel_rows * (sample.dims() + 1)),
      weights_(panel_rows),
      shares_(panel_rows * clusters_),
      pulls_(panel_rows * simd::padded<double>(clusters_), 0.0),
      pulls_by_row_(pulls_.size()) {
    // A column of ones after the rows' own makes the same product add up the pulls.
    std::fill(panel_.end() - panel_rows, panel_.end(), 1.0);
}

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

void Memberships::add_pulls(double* sums) {
    const Index width = simd::padded<double>(clusters_);
    for (Index c = 0; c < width; c += double_lanes) {
        for (int i = 0; i < panel_rows; i += double_lanes) {
            Doubles square[double_lanes];
            STARFOLD_UNROLLED_FOR (int j = 0; j < double_lanes; ++j)
                square[j] = simd::load(&pulls_[(c + j) * panel_rows + i]);
            simd::transpose(square);
            STARFOLD_UNROLLED_FOR (int j = 0; j < double_lanes; ++j)
                simd::store(&pulls_by_row_[(i + j) * width + c], square[j]);
        }
    }
    const auto add = [sums, width](Index axis, Index c, Doubles part) {
        simd::store(sums + axis * width + c, simd::load(sums + axis * width + c) + part);
    };
    for_products<double>({panel_.data(), panel_rows}, sample_.dims() + 1,
                         {pulls_by_row_.data(), width}, width, panel_rows, add_product, add);
}

Array<double> pull_sums(const Sample& sample, const Array<double>& centers, double fuzzifier,
                        Job& job) {
    if (sample.remote) return sample.remote->add(pull_sums, sample, centers, fuzzifier, job);
    const Index dims = sample.dims(), clusters = centers.size() / dims;
    const Index length = (dims + 1) * simd::padded<double>(clusters);
    const Array<double> moved = sample.frame.to_frame(centers);
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        Memberships memberships(sample, moved, fuzzifier);
        for_panels(begin, end, job, [&](Index first, int count) {
            memberships.load(first, count);
            memberships.add_pulls(sums);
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
    const Index length = sums.size() - 2, stride = length / (dims + 1);
    CenterSums pulls{dims, Array<double>(CenterSums::length(dims, clusters), 0.0)};
    for (Index c = 0; c < clusters; ++c) {
        for (Index j = 0; j <= dims; ++j) pulls.of(c)[j] = sums[j * stride + c];
    }
    return {std::move(pulls), sums[length], sums[length + 1]};
}

}  // namespace starfold
