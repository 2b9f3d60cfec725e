#pragma once

#include "linalg/panel.hpp"

namespace starfold {

inline constexpr Index tile_cells = panel_rows * panel_rows;

/// The lower half of a symmetric matrix, in row-major tiles of one panel by another. The values
/// start unset.
template <class T>
class SymmetricTiles {
public:
    static double bytes(Index size) { return 0.5 * sizeof(T) * size * (size + 3 * panel_rows); }

    explicit SymmetricTiles(Index size)
        : panels_(panel_count(size)), values_(panels_ * (panels_ + 1) / 2 * tile_cells) {}

    Index panels() const { return panels_; }
    T* tile(Index down, Index across) {
        return values_.data() + (down * (down + 1) / 2 + across) * tile_cells;
    }

    /// Calls body(down, begin, end), in parallel, on runs of tiles that cover the half once.
    /// Calls that overlap in time share no panel, and each panel meets its calls in a fixed order,
    /// so a tile can add to the sums of its rows and of its columns in place.
    template <class Body>
    void for_runs(Job& job, const Body& body) const {
        // A round-robin among groups of panels: in round r, group r - s meets group r + s.
        const Index groups = std::clamp<Index>(panels_ / 4, 1, 32) | 1;
        const auto start = [&](Index group) { return group * panels_ / groups; };
        for (Index round = 0; round < groups; ++round) {
            job.run(groups / 2 + 1, [&](Index match) {
                const Index apart = groups / 2 - match;  // The group left alone has least to do.
                const Index a = (round + apart) % groups, b = (round + groups - apart) % groups;
                const Index lower = std::max(a, b), upper = std::min(a, b);
                for (Index down = start(lower); down < start(lower + 1); ++down) {
                    body(down, start(upper), std::min(start(upper + 1), down + 1));
                    if (panels_ > 256) job.checkpoint();
                }
            });
        }
    }

private:
    Index panels_;
    Array<T> values_;
};

}  // namespace starfold
