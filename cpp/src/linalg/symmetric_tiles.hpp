#pragma once

#include "linalg/panel.hpp"

namespace starfold {

inline constexpr Index tile_cells = panel_rows * panel_rows;

/// Calls body(down, begin, end), in parallel, on runs of tiles that cover the lower half of a
/// matrix once. Calls that overlap in time share no panel, and each panel meets its calls in a
/// fixed order, so a tile can add to the sums of its rows and of its columns in place. A run has
/// about `run` tiles, or more.
template <class Body>
void for_tile_runs(Index panels, Job& job, const Body& body, Index run = 4) {
    // A round-robin among groups of panels: in round r, group r - s meets group r + s.
    const Index groups = std::clamp<Index>(panels / run, 1, 256) | 1, matches = groups / 2 + 1;
    const auto start = [&](Index group) { return group * panels / groups; };
    std::vector<std::atomic<Index>> played(groups);
    job.run(groups * matches, [&](Index match) {
        const Index round = match / matches, apart = match % matches;
        const Index a = (round + apart) % groups, b = (round + groups - apart) % groups;
        // Tasks begin in order, so the matches to wait for have begun, and most often ended.
        while (played[a] < round || played[b] < round) {
            job.checkpoint();
            std::this_thread::yield();
        }
        const Index lower = std::max(a, b), upper = std::min(a, b);
        for (Index down = start(lower); down < start(lower + 1); ++down) {
            body(down, start(upper), std::min(start(upper + 1), down + 1));
            if (panels > 256) job.checkpoint();
        }
        played[a] = played[b] = round + 1;
    });
}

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

private:
    Index panels_;
    Array<T> values_;
};

}  // namespace starfold
