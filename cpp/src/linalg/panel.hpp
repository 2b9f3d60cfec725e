// Rows copied into a frame, a few at a time, in the two layouts that vector kernels read.
#pragma once

#include "linalg/frame.hpp"

namespace starfold {

/// A *panel* holds this many rows by column: value (i, axis) is at [axis * panel_rows + i], so
/// each lane of a vector works on one row, however few the columns are.
inline constexpr int panel_rows = 64;

inline Index panel_count(Index rows) { return (rows + panel_rows - 1) / panel_rows; }

/// Rows in a block of whole panels, when each costs about `cost` simple operations.
inline Index panel_grain(Index cost) {
    return (grain_for(cost / 16) / panel_rows + 1) * panel_rows;
}

/// Fills a panel of floats or doubles with `count` rows from `first` on, and the rest with zeros.
template <class W>
void load_panel(const Rows& rows, Index first, int count, const Frame& frame, W* panel);

/// The same with the rows that `picks` lists.
template <class W>
void gather_panel(const Rows& rows, const Id* picks, int count, const Frame& frame, W* panel);

/// All the rows, in one panel after another.
template <class W>
Array<W> load_panels(const Rows& rows, const Frame& frame, Job& job);

/// Copies `count` rows from `first` on, one every `stride` values. What lies between is left alone.
template <class W>
void load_rows(const Rows& rows, Index first, int count, const Frame& frame, W* target,
               Index stride);

/// Fills `panel_rows` weights: those of the rows, or 1 each if there are none, and then zeros.
template <class W>
void load_weights(VectorView<double> weights, Index first, int count, W* target) {
    for (int i = 0; i < panel_rows; ++i) target[i] = i < count ? weight_of(weights, first + i) : 0;
}

/// Calls body(first, count) on the rows from `begin` to `end`, a panel's worth at a time.
template <class Body>
void for_panels(Index begin, Index end, Job& job, const Body& body) {
    for (Index first = begin; first < end; first += panel_rows) {
        body(first, static_cast<int>(std::min<Index>(panel_rows, end - first)));
        if (first / panel_rows % 16 == 15) job.checkpoint();
    }
}

}  // namespace starfold
