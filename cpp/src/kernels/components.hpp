// The routes to the leading components: through the kernel matrix, landmarks or plain PCA.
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

/// From the kernel of every pair of rows.
KernelComponents components_of_matrix(const KernelMap& map, const Rows& rows,
                                      const WantedComponents& wanted, Job& job);

/// The scatter matrix of a table's rows about their means, which are also set.
Dense<double> scatter_of(const PairTable& features, std::vector<double>& means, Job& job);

/// From each row's kernel with a few landmarks, and the landmarks' own.
KernelComponents components_of_landmarks(const PairTable& features,
                                         const PairTable& among_landmarks,
                                         const WantedComponents& wanted, Job& job);

/// For the linear kernel, whose features are the columns.
KernelComponents components_of_columns(const Rows& rows, const WantedComponents& wanted,
                                       const Execution& execution, Job& job);

}  // namespace starfold
