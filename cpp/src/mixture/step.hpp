// One step of expectation-maximisation: from the rows to sums, and from the sums alone to
// estimates.
#pragma once

#include "mixture/model.hpp"
#include "mixture/panels.hpp"
#include "parts/remote.hpp"

namespace starfold {

/// What is added to a variance: its column's floor, or if that is more, a part of itself.
struct Regularizer {
    Array<double> floors;
    double relative = 0;

    double added_to(double variance, Index axis) const {
        return std::max(floors[axis], relative * variance);
    }
};

/// Each component's weighted sample statistics.
struct Estimate {
    Array<double> counts, means, covariances;
    double background_count = 0;
    double mean_log_density = 0, entropy = 0;
    /// Whether a mean was so far from its anchor that its variance has lost many digits.
    bool imprecise = false;
};

/// The sums of the rows under a mixture. For noisy rows, the anchors are always its means.
Array<double> expected_moments(const MixtureView&, const Source&, VectorView<double> anchors, Job&);

template <>
struct Wire<MixtureView> {
    template <class View, class Use>
    static void fields(View& m, const Use& use) {
        use(m.type, m.dims, m.weights, m.means, m.covariances, m.precision_factors, m.log_weights,
            m.background_box, m.background_weight);
    }
    static void put(Question& question, const MixtureView& mixture) {
        fields(mixture, [&](const auto&... all) { put_all(question, all...); });
    }
    static MixtureView take(Hearing& hearing) {
        MixtureView mixture;
        fields(mixture, [&](auto&... all) { take_all(hearing, all...); });
        require_size("a row", hearing.part.dims(), mixture.dims);
        return mixture;
    }
};

/// Fills a table with the shares of the current rows, given their weights, and may add to the sums.
using Sharing = std::function<void(Panels&, const double* weights, double* table, double* sums)>;

/// The sums of exact rows, shared as the caller likes.
Array<double> shared_sums(Shape, const Observations&, const Sharing&, const double* anchors, Job&);

Estimate estimate_from(const double* sums, Shape, const double* anchors, const Regularizer&, Job&);

/// The estimate from sums(anchors), taken again about better anchors if the first is imprecise.
Estimate anchored_estimate(const std::function<Array<double>(VectorView<double>)>& sums, Shape,
                           VectorView<double> anchors, const Regularizer&, Job&);

/// The estimate under a mixture's own shares.
Estimate expected_estimate(const MixtureView&, const Source&, const Regularizer&, Job&);

/// Gives a mixture the weights, means and covariances of greatest likelihood; not their factors.
void adopt(Mixture&, Estimate);

}  // namespace starfold
