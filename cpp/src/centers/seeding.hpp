#pragma once

#include "centers/sample.hpp"
#include "starfold/centers.hpp"

namespace starfold {

/// `count` distinct rows.
std::vector<Index> seed_rows(const Sample& sample, Index count, Seeding, const Random&, Job& job);

/// Greedy k-means++. Gives fewer than `count` rows if no others are left apart from them.
std::vector<Index> kmeans_plus_plus(const Sample& sample, Index count, const Random&, Job& job);

/// The first centres of each start, in the rows' own units.
class Starts {
public:
    /// Checks the options against the sample.
    Starts(const StartOptions& options, Index clusters, const Sample& sample, Job& job);

    Index size() const;
    /// Seeds on `sample`, if the centres were not given.
    Array<double> get(Index start, const Sample& sample, Job& job) const;

private:
    StartOptions options_;
    Index clusters_;
};

/// Whether a later start's objective beats the best so far by more than rounding, which would
/// otherwise choose among starts that end in one partition.
inline bool improves(double objective, double best) { return objective < best * (1 - 1e-9); }

}  // namespace starfold
