#pragma once

#include <memory>

#include "linalg/symmetric_tiles.hpp"
#include "neighbors/pair_table.hpp"

namespace starfold {

/// A symmetric table that is computed in tiles of one panel by another.
struct TileSource {
    /// Writes the tile that starts at a column. Columns past the table's end are zero.
    using Filler = std::function<void(Index left, double* tile)>;

    static TileSource of(PairTable whole) {
        const auto table = std::make_shared<const PairTable>(std::move(whole));
        return {table->rows(), [table](Index top, Index count) -> Filler {
                    return
                        [strip = PairTable::Strip(*table, top, count)](Index left, double* tile) {
                            strip.fill(left, panel_rows, tile, panel_rows);
                        };
                }};
    }

    Index size;
    /// For the first `count` rows of the panel that starts at row `top`.
    std::function<Filler(Index top, Index count)> strip;
};

}  // namespace starfold
