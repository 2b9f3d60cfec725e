#pragma once

#include <cstring>

#include "linalg/panel.hpp"

namespace starfold {

/// A label and a bound for each row, kept in the memory that the 64-bit labels are returned in:
/// on a short fit, fresh pages cost as much as several steps. Each panel has its labels, and then
/// its bounds, so a pointer to one is good up to the end of its panel.
class Slate {
public:
    Slate() = default;
    /// Only the padding of the last panel is set, to zeros.
    explicit Slate(Index rows) : rows_(rows), words_(panel_count(rows) * panel_rows) {
        std::memset(&words_.back() + 1 - panel_rows, 0, panel_rows * sizeof(Index));
    }

    bool is_empty() const { return words_.empty(); }

    Id* label(Index row) { return reinterpret_cast<Id*>(words_.data()) + place_of(row); }
    const Id* label(Index row) const {
        return reinterpret_cast<const Id*>(words_.data()) + place_of(row);
    }
    float* bound(Index row) { return reinterpret_cast<float*>(label(row) + panel_rows); }

    /// Leaves it empty.
    Array<Index> take_labels(Job& job) {
        job.for_each(panel_count(rows_), light_grain / panel_rows, [&](Index panel) {
            Id narrow[panel_rows];
            std::memcpy(narrow, &words_[panel * panel_rows], sizeof narrow);
            std::copy_n(narrow, panel_rows, &words_[panel * panel_rows]);
        });
        words_.resize(rows_);
        return std::exchange(words_, {});
    }

private:
    static Index place_of(Index row) { return row + (row & -panel_rows); }

    Index rows_ = 0;
    Array<Index> words_;
};

}  // namespace starfold
