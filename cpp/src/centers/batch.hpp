#pragma once

#include "centers/center_sums.hpp"

namespace starfold {

/// As draw_rows, for many small batches: the running weight is kept.
class RowLottery {
public:
    explicit RowLottery(const Sample& sample) : size_(sample.size()), totals_(sample.weights.size) {
        double total = 0;
        for (Index i = 0; i < sample.weights.size; ++i) totals_[i] = total += sample.weights[i];
    }

    Id draw(const Random& random, Index item) const {
        if (totals_.empty()) return random.below(size_, item);
        const double ticket = random.uniform(item) * totals_.back();
        return std::lower_bound(totals_.begin(), totals_.end(), ticket) - totals_.begin();
    }

    Array<Id> draw_many(const Random& random, Index count) const {
        Array<Id> rows(count);
        for (Index i = 0; i < count; ++i) rows[i] = draw(random, i);
        return rows;
    }

private:
    Index size_;
    Array<double> totals_;
};

/// Some of a sample's rows. Rows that were drawn by weight count once each.
struct Batch {
    Array<Id> rows;
    VectorView<double> weights = {};
};

/// The batch's sums by nearest centre, and its inertia in the frame.
std::pair<CenterSums, double> summarize(const Sample& sample, const Batch& batch,
                                        const Array<double>& centers, Job& job);

}  // namespace starfold
