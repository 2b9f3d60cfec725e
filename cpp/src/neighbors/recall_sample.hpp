#pragma once

#include "neighbors/probing.hpp"

namespace starfold {

/// Random points with their true neighbours, which set the effort of an approximate search and
/// then measure its recall.
class RecallSample {
public:
    /// Enough points to expect a few hundred misses.
    static Index size_for(Index k, double recall) {
        return std::clamp(250 / ((1 - recall) * k), 256.0, 1e9);
    }

    RecallSample(const KdTree& tree, Index k, const ApproximateOptions& options, Job& job);

    /// What would find somewhat more of the true neighbours than is asked for.
    Effort effort_for(const LeafMoments& moments) const;

    /// Takes the k distances that were found for any row. A neighbour is true if it is no farther
    /// than the true k-th. May be called in parallel.
    void score(Id row, const double* distances);

    double recall() const;
    /// Whether the recall is three standard errors above what is asked for.
    bool is_met() const;

private:
    const KdTree& tree_;
    Index k_;
    double target_;
    Array<Id> positions_;
    Array<Id> slots_;          ///< Each row's place in the sample, or -1.
    Array<Id> neighbors_;      ///< k + 1 positions a point, which include its own.
    Array<double> distances_;  ///< To the last of them.
    Array<double> recalls_;
};

}  // namespace starfold
