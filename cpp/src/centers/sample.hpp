#pragma once

#include "base/random.hpp"
#include "parts/remote.hpp"

namespace starfold {

/// Checked rows, with their weights and the frame that they are worked on in.
struct Sample {
    Rows rows;
    VectorView<double> weights;
    Frame frame;
    double total_weight;
    std::shared_ptr<const Remote> remote = {};  ///< This and the next are as in a Source.
    Index first_row = 0;
    bool is_sorted = false;  ///< Whether rows that follow each other are near each other.

    /// Rows to fit, in a frame of their own.
    static Sample to_fit(const Source& rows, Job& job, Gaps gaps = Gaps::refused) {
        const double total_weight = total_weight_of(rows, job);
        return {rows.points, rows.weights, frame_of(rows, job, gaps), total_weight, rows.remote};
    }
    static Sample to_fit(const Rows& rows, VectorView<double> weights, Job& job) {
        return to_fit(Observations{rows, Noise::none, {}, weights}, job);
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

    Source source() const {
        Source same({rows, Noise::none, {}, weights});
        same.remote = remote;
        return same;
    }

    /// Values as rows with the sample's columns.
    MatrixView<double> view(const Array<double>& values) const {
        return {values.data(), static_cast<Index>(values.size()) / dims(), dims()};
    }

    /// A copy of some rows, in their own units.
    template <class Picks>
    Array<double> copy(const Picks& picks) const {
        if (remote) {
            const Source picked = pick_rows(source(), {picks.begin(), picks.end()});
            const auto view = std::get<MatrixView<double>>(picked.points);
            return {view.data, view.row(view.rows)};
        }
        Array<double> values(picks.size() * dims());
        for (std::size_t i = 0; i < picks.size(); ++i)
            copy_row(rows, picks[i], &values[i * dims()]);
        return values;
    }

    /// A squared distance in the frame, in the rows' own units.
    double in_squared_units(double square) const { return square / frame.scale / frame.scale; }
};

template <>
struct Wire<Sample> {
    static void put(Question& question, const Sample& sample) {
        put_all(question, sample.frame, sample.total_weight);
    }
    static Sample take(Hearing& hearing) {
        const Source& part = hearing.part;
        Sample sample{part.points, part.weights, {}, 0, {}, part.first_row};
        take_all(hearing, sample.frame, sample.total_weight);
        return sample;
    }
};

/// Draws rows with chances in proportion to their weights.
inline std::vector<Index> draw_rows(const Sample& sample, const Random& random, Index count) {
    std::vector<double> levels(count);
    for (Index i = 0; i < count; ++i) levels[i] = random.uniform(i) * sample.total_weight;
    return rows_at(sample.source(), levels);
}

}  // namespace starfold
