#pragma once

#include "base/simd.hpp"
#include "centers/center_sums.hpp"
#include "linalg/panel.hpp"

namespace starfold {

/// The fuzzy memberships of a panel of rows: u_c is proportional to D_c^(-2 / (m - 1)).
class Memberships {
public:
    /// The centres are in the sample's frame, and must outlive this.
    Memberships(const Sample& sample, const Array<double>& centers, double fuzzifier);

    /// Computes them for `count` rows from `first` on.
    void load(Index first, int count);

    /// u, a cluster after another, with `panel_rows` values each.
    const double* shares() const { return shares_.data(); }

    /// Adds the rows, each times its *pull*, weight times u^m, to `sums`. That has whole vectors of
    /// clusters for each axis, and then for the pulls themselves.
    void add_pulls(double* sums);

    /// Weighted sums over all rows loaded so far: of u^m D^2, and of u^2.
    double objective() const { return simd::sum(objective_); }
    double crispness() const { return simd::sum(crispness_); }

private:
    template <class Power>
    void share_out(const Power& power);

    simd::Doubles objective_{}, crispness_{};
    const Sample& sample_;
    const Array<double>& centers_;
    Index clusters_;
    double fuzzifier_;
    Array<double> panel_, weights_, shares_, pulls_, pulls_by_row_;
};

/// What one step of fuzzy c-means needs to know of the rows. Those of other rows merge by adding.
struct FuzzySums {
    CenterSums pulls;
    double objective, crispness;
};

FuzzySums fuzzy_sums(const Sample& sample, const Array<double>& centers, double fuzzifier,
                     Job& job);

/// The same, flat: what add_pulls adds up, and then the objective and the crispness.
Array<double> pull_sums(const Sample&, const Array<double>& centers, double fuzzifier, Job&);

}  // namespace starfold
