#include "umap/curve.hpp"

#include "base/check.hpp"

namespace starfold {

void require_valid(UmapCurve curve) {
    require_positive("a", curve.a);
    require(curve.b > 0 && curve.b <= 100, "b must be above 0 and at most 100, but is ", curve.b);
}

// Gauss-Newton in units of the spread, where q is the logistic function of -(ln a + 2 b ln d).
UmapCurve umap_curve(double min_dist, double spread, const Execution&) {
    require(spread >= 1e-6 && spread <= 1e6, "spread must be from 1e-6 to 1e6, but is ", spread);
    require(min_dist >= 0 && min_dist <= spread, "min_dist must be from 0 to the spread, ", spread,
            ", but is ", min_dist);
    constexpr int samples = 300;
    double log_a = 0, b = 1;
    for (int step = 0; step < 100; ++step) {
        double aa = 0, ab = 0, bb = 0, miss_a = 0, miss_b = 0;
        for (int i = 1; i < samples; ++i) {
            const double distance = 3.0 * i / (samples - 1), log_square = 2 * std::log(distance);
            const double q = 1 / (1 + std::exp(log_a + b * log_square));
            const double miss = std::min(1.0, std::exp(min_dist / spread - distance)) - q;
            const double by_a = q * (q - 1), by_b = by_a * log_square;
            aa += by_a * by_a, ab += by_a * by_b, bb += by_b * by_b;
            miss_a += miss * by_a, miss_b += miss * by_b;
        }
        const double determinant = aa * bb - ab * ab;
        const double move_a = (bb * miss_a - ab * miss_b) / determinant;
        const double move_b = (aa * miss_b - ab * miss_a) / determinant;
        log_a += move_a, b += move_b;
        if (std::abs(move_a) + std::abs(move_b) < 1e-9) break;
    }
    return {std::exp(log_a) / std::pow(spread, 2 * b), b};
}

}  // namespace starfold
