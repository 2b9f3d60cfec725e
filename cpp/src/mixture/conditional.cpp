#include "mixture/conditional.hpp"

namespace starfold {

void Conditional::find(const NoisyRows& rows, int i, const double* covariance,
                       const Convolved& convolved, Job& job) {
    const Index dims = rows.dims;
    shifts.assign(dims, 0);
    spreads.resize(triangle(dims));
    gains_.resize(dims);
    for (Index a = 0; a < dims; ++a) {
        if (a % 16 == 15) job.checkpoint();
        const double* const own = covariance + a * dims;
        for (Index b = 0; b < dims; ++b) {
            shifts[a] = fma(own[b], convolved.solution()[b], shifts[a]);
            Bundle gain = 0;
            for (Index t = 0; t < dims; ++t) {
                gain = fma(own[t], convolved.inverse()[triangle(std::max(t, b), std::min(t, b))],
                           gain);
            }
            gains_[b] = gain;
        }
        // In a column that was seen, V - K V is K S, which keeps its digits however small S is.
        for (Index b = 0; b <= a; ++b) {
            Bundle missing = own[b], seen = rows.correlated ? 0 : gains_[b] * rows.variance(b, i);
            for (Index t = 0; t < dims; ++t) {
                missing = fma(gains_[t], -covariance[b * dims + t], missing);
                if (rows.correlated) seen = fma(gains_[t], rows.covariance(t, b, i), seen);
            }
            spreads[triangle(a, b)] = where_positive(rows.seen(b, i), seen, missing);
        }
    }
}

}  // namespace starfold
