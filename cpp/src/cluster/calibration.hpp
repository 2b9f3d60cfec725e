#pragma once

#include <cmath>

#include "base/check.hpp"
#include "starfold/significance.hpp"

namespace starfold {

/// Points that are picked for being dense always look dense, so a likelihood ratio says little by
/// itself. In simulated fields without clusters, the chance that the best candidate has more than
/// some evidence falls off as exp(log_trials - evidence / scale). `bench/recovery.py` checks both.
struct Calibration {
    double scale, log_trials;

    double needed(double level) const { return scale * (log_trials - std::log(level)); }

    /// The z at which a Gaussian's tail holds that chance, or 0 if it is over a half.
    double significance(double evidence) const {
        const double surprise = std::min(evidence, 1e300) / scale - log_trials;
        if (!(surprise > std::log(2))) return 0;
        double z = std::sqrt(2 * surprise);
        for (int step = 0; step < 20; ++step) {
            // The tail is exp(-z^2 / 2) mills(z) / sqrt(2 pi), and Newton's step is in its
            // logarithm.
            constexpr double root_two_pi = 2.5066282746310002;
            const double mills =
                z > 30 ? (1 - 1 / (z * z)) / z
                       : std::erfc(z / std::sqrt(2)) / 2 * root_two_pi * std::exp(z * z / 2);
            z += (surprise - z * z / 2 + std::log(mills / root_two_pi)) * mills;
        }
        return z;
    }
};

inline void check_density(const DensityHierarchy& hierarchy) {
    require_size("core_distances", hierarchy.core_distances.size,
                 hierarchy.single_linkage_tree.size + 1);
    require(hierarchy.min_samples >= 2, "significance needs min_samples of at least 2, but it is ",
            hierarchy.min_samples);
}

inline void check_significance(const SignificanceOptions& options) {
    require_at_least("min_cluster_size", options.min_cluster_size, 2);
    require(options.level > 0 && options.level <= 0.5,
            "significance_level must be above 0 and at most 0.5, but is ", options.level);
}

}  // namespace starfold
