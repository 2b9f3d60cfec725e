#include "decomposition/component_count.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.hpp"

namespace starfold {
namespace {

/// The rank of the greatest evidence, by Laplace's approximation (Minka 2000, equation 30).
Index likeliest_count(const Array<double>& values, Index rows) {
    const Index dims = values.size();
    const double log_pi = std::log(3.141592653589793), log_rows = std::log(rows);
    const double least = 1e-15 * values[0];
    double best = -infinity, kept_terms = 0, logs = 0;
    Index choice = 1;
    for (Index rank = 1; rank < dims && values[rank - 1] > least; ++rank) {
        const double last = values[rank - 1], half = (dims - rank + 1) / 2.0;
        const double rest = std::accumulate(values.begin() + rank, values.end(), 0.0);
        const double noise = std::max(least, rest / (dims - rank));
        // The terms that the newest component adds for good: its prior, and its pairs' curvatures.
        kept_terms += std::lgamma(half) - half * log_pi - std::log(2.0);
        for (Index j = rank; j < dims; ++j) kept_terms -= std::log(last - values[j]) / 2;
        for (Index i = 0; i + 1 < rank; ++i) kept_terms -= std::log(1 / last - 1 / values[i]) / 2;
        logs += std::log(last);
        const double free = dims * rank - rank * (rank + 1) / 2.0 + rank;
        double evidence = kept_terms - rows / 2.0 * (logs + (dims - rank) * std::log(noise)) +
                          free / 2 * (log_pi + std::log(2.0) - log_rows);
        for (Index i = 0; i < rank; ++i)
            evidence -= (dims - rank) * std::log(1 / noise - 1 / values[i]) / 2;
        if (evidence > best) best = evidence, choice = rank;
    }
    return choice;
}

}  // namespace

Index components_needed(const ComponentCount& keep, Index rows, Index dims) {
    const Index most = std::min(rows, dims);
    require(keep.count >= 0 && keep.count <= most, "n_components must be from 1 to ", most,
            ", the lesser of n_samples=", rows, " and n_features=", dims, ", but is ", keep.count);
    require(keep.fraction >= 0 && keep.fraction < 1,
            "a share of the variance must be between 0 and 1, but is ", keep.fraction);
    require(!keep.by_evidence || rows >= dims,
            "n_components='mle' needs at least as many rows as columns");
    return keep.count && !keep.fraction && !keep.by_evidence ? keep.count : most;
}

Index count_for_fraction(VectorView<double> variances, double total, double fraction) {
    Index count = 0;
    for (double sum = 0; count < variances.size && sum <= fraction * total;)
        sum += variances[count++];
    return total > 0 ? count : 1;
}

Pca keep_components(Pca found, const ComponentCount& keep, Index rows) {
    const Index dims = found.mean.size(), most = std::min(rows, dims);
    const double freedom = std::max<Index>(rows - 1, 1);
    Array<double>& variances = found.variances;
    double ceiling = infinity;
    for (double& value : variances) ceiling = value = std::clamp(value / freedom, 0.0, ceiling);
    found.total_variance = std::max(found.total_variance / freedom, 0.0);
    Index count = variances.size();
    if (keep.fraction) count = count_for_fraction(variances, found.total_variance, keep.fraction);
    if (keep.by_evidence) count = likeliest_count(variances, rows);
    variances.resize(count), found.components.resize(count * dims);
    found.components.shrink_to_fit();
    const double rest =
        found.total_variance - std::accumulate(variances.begin(), variances.end(), 0.0);
    found.noise_variance =
        count < most ? std::clamp(rest / (most - count), 0.0, variances.back()) : 0;
    return found;
}

}  // namespace starfold
