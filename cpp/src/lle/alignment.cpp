#include "lle/alignment.hpp"

namespace starfold {
namespace {

/// A point's place in the penalty of `owner`: in its patch or, just past that, as the owner.
struct Role {
    Id owner, slot;
};

/// Rows of the lower triangle, added up one at a time.
class RowBuilder {
public:
    void add(Id column, double value, Id* place_of) {
        const std::size_t place = start_ + place_of[column];
        if (place < columns.size() && columns[place] == column) {
            values[place] += value;
        } else {
            place_of[column] = columns.size() - start_;
            columns.push_back(column);
            values.push_back(value);
        }
    }

    /// Returns the row's length.
    Index end_row() { return columns.size() - std::exchange(start_, columns.size()); }

    std::vector<Id> columns;
    std::vector<double> values;

private:
    std::size_t start_ = 0;
};

/// One row of a penalty's matrix, over the patch and then its owner.
void write_row(const Penalty& penalty, Index size, Index slot, std::vector<double>& row) {
    row.assign(size + 1, 0.0);
    for (std::size_t i = 0; i < penalty.residual.size(); ++i)
        row[i] = penalty.residual[slot] * penalty.residual[i];
    if (penalty.free.empty() || slot == size) return;
    row[slot] += 1;
    for (std::size_t first = 0; first < penalty.free.size(); first += size) {
        const double* const vector = &penalty.free[first];
        for (Index i = 0; i < size; ++i) row[i] -= vector[slot] * vector[i];
    }
}

}  // namespace

SparseRows alignment_of(const Patches& patches, const std::vector<Penalty>& penalties, Job& job) {
    const Index size = patches.size(), grain = std::max<Index>(size / 64, 256);
    const Lists<Role> roles = Lists<Role>::collect(size, [&](const auto& add) {
        for (Id owner = 0; owner < size; ++owner) {
            Id slot = 0;
            for (const Id member : patches[owner]) add(member, Role{owner, slot++});
            if (!penalties[owner].residual.empty()) add(owner, Role{owner, slot});
        }
    });
    job.stage("Aligning neighbourhoods");
    SparseRows matrix{Array<Index>(size + 1, 0), {}, {}};
    std::vector<RowBuilder> blocks((size + grain - 1) / grain);
    job.for_blocks(size, grain, [&](Id begin, Id end) {
        RowBuilder block;
        std::vector<Id> place_of(end, 0);
        std::vector<double> row;
        for (Id point = begin; point < end; ++point) {
            if (point % 64 == 0) job.checkpoint();
            for (const auto [owner, slot] : roles[point]) {
                const VectorView<Id> patch = patches[owner];
                write_row(penalties[owner], patch.size, slot, row);
                for (Index i = 0; i < patch.size + !penalties[owner].residual.empty(); ++i) {
                    const Id column = i < patch.size ? patch[i] : owner;
                    if (column <= point) block.add(column, row[i], place_of.data());
                }
            }
            matrix.offsets[point + 1] = block.end_row();
        }
        blocks[begin / grain] = std::move(block);
    });
    std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
    matrix.columns.resize(matrix.offsets.back());
    matrix.values.resize(matrix.offsets.back());
    job.run(blocks.size(), [&](Index b) {
        const RowBuilder block = std::move(blocks[b]);
        const Index first = matrix.offsets[b * grain];
        std::copy(block.columns.begin(), block.columns.end(), matrix.columns.begin() + first);
        std::copy(block.values.begin(), block.values.end(), matrix.values.begin() + first);
    });
    return matrix;
}

SparseRows mirrored(const SparseRows& lower) {
    const auto gather = [&](auto pick) {
        return Lists<decltype(pick(0, 0.0))>::collect(lower.size(), [&](const auto& add) {
            for_stored(lower.view(), Part::lower, [&](Index row, Index column, double value) {
                add(row, pick(column, value));
                if (column != row) add(column, pick(row, value));
            });
        });
    };
    Lists<Index> pattern = gather([](Index column, double) { return column; });
    return {std::move(pattern.starts), std::move(pattern.items),
            gather([](Index, double value) { return value; }).items};
}

SparseRows residuals_of(const Patches& patches, const std::vector<Penalty>& penalties, Job& job) {
    const Index size = patches.size(), entries = patches.items.size() + size;
    SparseRows matrix{Array<Index>(size + 1), Array<Index>(entries), Array<double>(entries)};
    matrix.offsets[size] = entries;
    job.for_each(size, grain_for(4 * entries / size), [&](Index point) {
        const Index first = matrix.offsets[point] = patches.starts[point] + point;
        const std::vector<double>& weights = penalties[point].residual;
        *std::copy(patches[point].begin(), patches[point].end(), &matrix.columns[first]) = point;
        std::transform(weights.begin(), weights.end(), &matrix.values[first], std::negate{});
    });
    return matrix;
}

}  // namespace starfold
