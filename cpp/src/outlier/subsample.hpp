#pragma once

#include <numeric>
#include <optional>

#include "base/simd.hpp"
#include "outlier/coordinates.hpp"

namespace starfold::isolation {

/// The coordinates of some rows, by column.
class Columns {
public:
    Columns(const Rows& rows, const Coordinates& coordinates, VectorView<Index> listed, Job& job)
        : stride_(simd::padded<float>(listed.size) | 16),  // They fall in different cache sets.
          cells_(stride_ * column_count(rows)) {
        const Index grain = 16 * grain_for(4 * column_count(rows));
        job.for_blocks(listed.size, grain, [&](Index begin, Index end) {
            coordinates.read_panel(rows, {&listed[begin], end - begin}, &cells_[begin], stride_);
        });
    }

    template <class Place>
    void read(Index column, VectorView<Place> places, float* values) const {
        const float* const cells = &cells_[column * stride_];
        for (Index i = 0; i < places.size; ++i) values[i] = cells[places[i]];
    }

private:
    Index stride_;
    Array<float> cells_;
};

/// The rows that all trees draw from, and how a tree best reads them. It copies narrow rows, to
/// keep them in the cache. Of wide ones it reads too few cells for that to pay, but the whole
/// forest may read enough.
struct Population {
    Population(const Rows& all, Coordinates axes, Index reads_a_row, double rows_read, Job& job)
        : rows(all), coordinates(axes), is_narrow(column_count(all) <= 2 * reads_a_row) {
        if (is_narrow || rows_read * reads_a_row < 1.0 * row_count(all) * column_count(all)) return;
        Array<Index> listed(row_count(all));
        std::iota(listed.begin(), listed.end(), 0);
        shared.emplace(rows, coordinates, listed, job);
    }

    const Rows& rows;
    Coordinates coordinates;
    bool is_narrow;
    std::optional<Columns> shared;
};

/// The rows of one tree, by their places in it.
class Subsample {
public:
    Subsample(const Population& population, Array<Index> listed, Job& job)
        : population_(population), listed_(std::move(listed)) {
        if (population.is_narrow)
            own_.emplace(population.rows, population.coordinates, listed_, job);
    }

    Index size() const { return listed_.size(); }

    void read(Index column, VectorView<Id> places, float* values) {
        if (own_) return own_->read(column, places, values);
        wanted_.resize(places.size);
        for (Index i = 0; i < places.size; ++i) wanted_[i] = listed_[places[i]];
        if (population_.shared) return population_.shared->read<Index>(column, wanted_, values);
        population_.coordinates.read_column(population_.rows, column, wanted_, values);
    }

private:
    const Population& population_;
    Array<Index> listed_, wanted_;
    std::optional<Columns> own_;
};

}  // namespace starfold::isolation
