#include "mixture/noisy_panels.hpp"

#include "mixture/density.hpp"

namespace starfold {

NoisyPanels::NoisyPanels(const NoisyMixture& model, const Observations& data, Job& job)
    : mixture(model), rows(data), job_(job), convolved_(model.shape, job) {}

const Conditional& NoisyPanels::condition(Index c, int i) {
    convolve(c, i).invert();
    conditional_.find(rows, i, mixture.covariance(c), convolved_, job_);
    return conditional_;
}

void NoisyPanels::score(Index first, int count, double* table) {
    rows.load(first, count);
    std::fill_n(table, mixture.shape.components * panel_rows, 0.0);
    for (int i = 0; i < count; i += Bundle::rows) {
        Bundle seen = 0;
        for (Index j = 0; j < rows.dims; ++j) seen = seen + rows.seen(j, i);
        for (Index c = 0; c < mixture.shape.components; ++c) {
            const Bundle deviance =
                each(simd::min<simd::Doubles>, convolve(c, i).deviance(), Bundle(farthest));
            fma(fma(seen, log_two_pi, deviance), -0.5, mixture.log_weights[c])
                .store(table + c * panel_rows + i);
        }
    }
}

void NoisyPanels::add(const double* shares, double* sums) {
    const Shape shape = mixture.shape;
    const Index dims = shape.dims;
    for (Index c = 0; c < shape.components; ++c) {
        lane_sums_.assign(dims + shape.second_size(), simd::Doubles{});
        simd::Doubles *const first = lane_sums_.data(), *const second = first + dims;
        for (int i = 0; i < panel_rows; i += Bundle::rows) {
            const Bundle share = Bundle::load(shares + c * panel_rows + i);
            if (share.all_zero()) continue;
            sums[shape.count_at(c)] += simd::sum(share.folded());
            const auto add_terms = [&](const Bundle* vector, const Bundle* matrix,
                                       const Bundle& factor) {
                for (Index a = 0, n = 0; a < dims; ++a) {
                    const Bundle weighted = share * vector[a];
                    first[a] += weighted.folded();
                    for (Index b = shape.matrices() ? 0 : a; b <= a; ++b, ++n) {
                        second[n] += fma(weighted, vector[b], factor * matrix[n]).folded();
                    }
                }
            };
            if (mixture.thin[c]) {
                const Conditional& part = condition(c, i);
                add_terms(part.shifts.data(), part.spreads.data(), share);
            } else {
                convolve(c, i).invert();
                add_terms(convolved_.solution(), convolved_.inverse(), -share);
            }
        }
        double *const first_sums = sums + shape.first_at(c), *const second_sums =
                                                                 sums + shape.second_at(c);
        for (Index n = 0; n < dims; ++n) first_sums[n] += simd::sum(first[n]);
        for (Index n = 0; n < shape.second_size(); ++n) second_sums[n] += simd::sum(second[n]);
    }
}

}  // namespace starfold
