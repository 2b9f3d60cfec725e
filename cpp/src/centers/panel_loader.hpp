#pragma once

#include "base/simd.hpp"
#include "centers/sample.hpp"
#include "linalg/panel.hpp"

namespace starfold {

/// Gathers rows into float32 panels quickly enough that a fit need keep no copy of them. Each value
/// is within 3 roundings of its place in the frame, or is not finite.
class PanelLoader {
public:
    /// A list of rows must go on for this many after a panel's start: it is read in whole vectors,
    /// and what comes next is fetched meanwhile. Repeating its last row will do.
    static constexpr int reach = 2 * panel_rows;

    /// Makes such a list of picks[first] to picks[end - 1], or with no `picks` of those rows.
    static void list(const Id* picks, Index first, Index end, Id* rows) {
        const Id start = first, last = end - 1 - first;
        for (Id i = 0; i < reach; ++i) rows[i] = start + std::min(i, last);
        for (int i = 0; picks && i < reach; ++i) rows[i] = picks[rows[i]];
    }

    /// The sample must outlive it.
    explicit PanelLoader(const Sample& sample);

    /// Fills the panel's vectors that hold the first `count` rows of `picks`.
    void load(const Id* picks, int count, float* panel) const;

    /// The same for the rows from `first` on, of those before `end`.
    void load(Index first, Index end, float* panel) const {
        Id rows[reach];
        list(nullptr, first, end, rows);
        load(rows, std::min<Index>(panel_rows, end - first), panel);
    }

private:
    /// `Side` columns from `left` on, of a vector's worth of rows.
    template <int Side, class T>
    void load_square(MatrixView<T> view, const Id* picks, Index left, float* target) const;
    template <class T>
    void load_from(MatrixView<T> view, const Id* picks, int count, float* panel) const;

    const Sample& sample_;
    Index dims_, safe_rows_;  // Later rows are too near the end to be read in whole pieces.
    // Floats less the nearest floats to the origin, times the scale, less the rests, are in the
    // frame. Doubles need only the scale and the shifts.
    float scale_;
    Array<float> nearest_, rests_;
    Array<double> shifts_;
};

}  // namespace starfold
