#pragma once

#include "linalg/symmetric_tiles.hpp"
#include "neighbors/pair_table.hpp"

namespace starfold {

/// Where the k map neighbours of each judged row rank in the data, by counting the nearer rows.
class NeighborRanks {
public:
    NeighborRanks(const PairTable& table, const Array<Index>& rows, const Array<Index>& neighbors,
                  Job& job)
        : table_(table),
          rows_(rows),
          k_(neighbors.size() / rows.size()),
          suspects_(neighbors.size()),
          job_(job) {
        // Their distances come from the same arithmetic as those that they are compared with.
        job.for_each(rows.size(), grain_for(k_ * (table.dims() + 16)), [&](Index i) {
            const Index row = rows[i], *const others = &neighbors[i * k_];
            Array<double> cells(k_ * lanes);
            if (!table.is_given())
                PairTable::Strip(table, 0, k_, others)
                    .fill(row / lanes * lanes, lanes, cells.data(), lanes);
            for (Index j = 0; j < k_; ++j) {
                suspects_[i * k_ + j] = {others[j], table.is_given()
                                                        ? table.given(row, others[j])
                                                        : cells[j * lanes + row % lanes]};
            }
        });
    }

    /// Measures from each judged row to all rows.
    void count_by_rows() {
        job_.for_blocks(rows_.size(), strip_rows, [&](Index first, Index end) {
            Array<double> run((end - first) * run_length);
            const PairTable::Strip strip(table_, first, end - first, rows_.data());
            for (Index left = 0; left < table_.columns(); left += run_length) {
                const Index size = std::min(run_length, table_.columns() - left);
                strip.fill(left, simd::padded<double>(size), run.data(), run_length);
                for (Index i = first; i < end; ++i)
                    meet(i, &run[(i - first) * run_length], left, size);
                job_.checkpoint();
            }
        });
    }

    /// Measures each pair once, which pays with many columns. All rows must be judged.
    void count_by_pairs() {
        const auto size_of = [&](Index top) {
            return std::min<Index>(panel_rows, table_.rows() - top);
        };
        for_tile_runs(panel_count(table_.rows()), job_, [&](Index down, Index begin, Index end) {
            const Index top = down * panel_rows, height = size_of(top);
            const PairTable::Strip strip(table_, top, height);
            double tile[tile_cells], column[panel_rows];
            for (Index left = begin * panel_rows; left < end * panel_rows; left += panel_rows) {
                strip.fill(left, panel_rows, tile, panel_rows);
                for (Index i = 0; i < height; ++i)
                    meet(top + i, tile + i * panel_rows, left, size_of(left));
                for (Index j = 0; j < panel_rows && left != top; ++j) {
                    for (Index i = 0; i < height; ++i) column[i] = tile[i * panel_rows + j];
                    meet(left + j, column, top, height);
                }
            }
        });
    }

    /// How far past k a neighbour ranks in the data, on average.
    double mean_excess() const {
        double excess = 0;
        for (const Suspect& suspect : suspects_)
            excess += std::max<Index>(suspect.nearer + 1 - k_, 0);
        return excess / suspects_.size();
    }

private:
    static constexpr int lanes = simd::lanes<double>;
    static constexpr Index strip_rows = 48, run_length = 512;

    /// A neighbour on the map, and the rows found so far that are nearer in the data.
    struct Suspect {
        Index row;
        double distance;
        Index nearer = 0;

        /// Counts a run of distances, to the rows from `left` on.
        void meet(const double* distances, Index left, Index size) {
            const Index before = std::clamp<Index>(row - left, 0, size);
            Index count = 0;
            for (Index j = 0; j < before; ++j) count += distances[j] <= distance;
            for (Index j = before; j < size; ++j) count += distances[j] < distance;
            nearer += count;
        }
    };

    void meet(Index i, double* distances, Index left, Index size) {
        if (rows_[i] >= left && rows_[i] < left + size) distances[rows_[i] - left] = NAN;
        for (Index j = 0; j < k_; ++j) suspects_[i * k_ + j].meet(distances, left, size);
    }

    const PairTable& table_;
    const Array<Index>& rows_;
    Index k_;
    std::vector<Suspect> suspects_;
    Job& job_;
};

}  // namespace starfold
