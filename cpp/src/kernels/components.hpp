// The two routes to the leading components: through the kernel matrix, and through features.
#pragma once

#include "kernels/kernel_table.hpp"

namespace starfold {

struct KernelComponents {
    Array<double> values;   ///< Positive, largest first; those that are not are left out.
    Dense<double> vectors;  ///< A row each.
    Dense<double> weights;  ///< A row each: what (k(x) - offsets) is multiplied by.
    std::vector<double> offsets;
    bool converged = true;
};

struct WantedComponents {
    Index count;
    double least_share;  ///< Of the largest eigenvalue; below it, one is zero to rounding.
    double tolerance;
    Index max_restarts;

    /// How many of these eigenvalues, largest first, are above that share and above `noise`.
    Index positive(const Array<double>& values, double noise = 0) const {
        const auto counts = [&](double x) { return x > noise && x > least_share * values[0]; };
        return std::find_if_not(values.begin(), values.end(), counts) - values.begin();
    }
    /// Whether decomposing a whole matrix of this size is faster than iterating.
    bool is_most_of(Index size) const { return 12 * count > size; }
};

/// From the kernel of every pair of `size` rows. kernel(true) is only to be stored in floats.
KernelComponents components_of_matrix(Index size, const std::function<PairTable(bool)>& kernel,
                                      const WantedComponents& wanted, Job& job);

/// From a few features of each row, in one pass to find the axes and one to place the rows.
/// If the features are kernels with landmarks, `among_landmarks` holds the landmarks' own.
KernelComponents components_of_features(const PairTable& features, const PairTable* among_landmarks,
                                        const WantedComponents& wanted, Job& job);

}  // namespace starfold
