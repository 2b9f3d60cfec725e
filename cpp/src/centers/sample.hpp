#pragma once

#include "base/random.hpp"
#include "linalg/frame.hpp"

namespace starfold {

/// Checked rows, with their weights and the frame that they are worked on in.
struct Sample {
    Rows rows;
    VectorView<double> weights;
    Frame frame;
    double total_weight;

    /// Rows to fit, in a frame of their own.
    static Sample to_fit(const Rows& rows, VectorView<double> weights, Job& job,
                         Gaps gaps = Gaps::refused) {
        const double total_weight = checked_total(weights, row_count(rows), job);
        return {rows, weights, Frame::of(rows, job, gaps, weights), total_weight};
    }

    /// Rows to place, in the frame of a model's centres.
    static Sample to_place(const Rows& rows, VectorView<double> weights, MatrixView<double> centers,
                           Job& job, Gaps gaps = Gaps::refused) {
        Sample sample{rows, weights, Frame::of(centers, job),
                      checked_total(weights, row_count(rows), job)};
        sample.frame.admit(rows, job, gaps);
        return sample;
    }

    Index size() const { return row_count(rows); }
    Index dims() const { return frame.dims(); }
    double weight(Index row) const { return weight_of(weights, row); }

    /// Values as rows with the sample's columns.
    MatrixView<double> view(const Array<double>& values) const {
        return {values.data(), static_cast<Index>(values.size()) / dims(), dims()};
    }

    /// A copy of some rows, in their own units.
    template <class Picks>
    Array<double> copy(const Picks& picks) const {
        Array<double> values(picks.size() * dims());
        for (std::size_t i = 0; i < picks.size(); ++i)
            copy_row(rows, picks[i], &values[i * dims()]);
        return values;
    }

    /// A squared distance in the frame, in the rows' own units.
    double in_squared_units(double square) const { return square / frame.scale / frame.scale; }
};

/// Draws rows with chances in proportion to their weights.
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

}  // namespace starfold
