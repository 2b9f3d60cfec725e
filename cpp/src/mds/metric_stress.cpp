#include <numeric>

#include "mds/stress.hpp"

namespace starfold {
namespace {

using simd::Doubles;
constexpr int height = 4;
constexpr double no_pair = -1;  // In the cells on or above the diagonal, or past the last row.

/// A panel of the map, and the pushes on it.
struct Side {
    const double* places;
    double* pushes;
};

/// Sets the ratios of disparity to distance for a few rows against a panel, and returns the stress.
Doubles find_ratios(const double* cells, double scale, const double* rows, const double* columns,
                    Index dims, double* __restrict ratios) {
    Doubles stress[height] = {};
    for (int j = 0; j < panel_rows; j += double_lanes) {
        Doubles squares[height];
        STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
            squares[i] = simd::broadcast(least_square);
            __builtin_prefetch(cells + 16 * panel_rows + j * height + i * double_lanes);
        }
        for (Index axis = 0; axis < dims * panel_rows; axis += panel_rows) {
            const Doubles others = simd::load(columns + axis + j);
            STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                squares[i] =
                    add_square_difference(squares[i], simd::broadcast(rows[axis + i]), others);
            }
        }
        STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
            const Doubles disparity = simd::load(cells + i * panel_rows + j) * scale;
            const Doubles inverse = disparity < 0 ? Doubles{} : simd::inverse_sqrt(squares[i]);
            const Doubles miss =
                disparity < 0 ? Doubles{} : simd::fma(squares[i], inverse, -disparity);
            stress[i] = simd::fma(miss, miss, stress[i]);
            simd::store(ratios + i * panel_rows + j, disparity * inverse);
        }
    }
    return (stress[0] + stress[1]) + (stress[2] + stress[3]);
}

/// Adds the pushes along one axis to both ends of each pair.
void push_apart(const double* ratios, Side rows, Side columns) {
    Doubles own[height], sums[height] = {};
    STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) own[i] = simd::broadcast(rows.places[i]);
    for (int j = 0; j < panel_rows; j += double_lanes) {
        const Doubles others = simd::load(columns.places + j);
        Doubles theirs = simd::load(columns.pushes + j);
        STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
            const Doubles ratio = simd::load(ratios + i * panel_rows + j), gap = others - own[i];
            sums[i] = simd::fma(ratio, gap, sums[i]);
            theirs = simd::fma(ratio, gap, theirs);
        }
        simd::store(columns.pushes + j, theirs);
    }
    STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) rows.pushes[i] -= simd::sum(sums[i]);
}

double push_tile(const double* tile, double scale, Side rows, Side columns, Index dims) {
    alignas(64) double ratios[height * panel_rows];
    Doubles stress{};
    for (int i = 0; i < panel_rows; i += height) {
        stress += find_ratios(tile + i * panel_rows, scale, rows.places + i, columns.places, dims,
                              ratios);
        for (Index axis = 0; axis < dims * panel_rows; axis += panel_rows) {
            push_apart(ratios, {rows.places + axis + i, rows.pushes + axis + i},
                       {columns.places + axis, columns.pushes + axis});
        }
    }
    return simd::sum(stress);
}

class MetricStress : public Stress {
public:
    MetricStress(const PairTable& table, Job& job) : tiles_(table.rows()), job_(job) {
        Array<Doubles> largest(tiles_.panels(), simd::broadcast(1e-300));
        job.run(tiles_.panels(), [&](Index task) {
            const Index down = tiles_.panels() - 1 - task,
                        top = down * panel_rows;  // The longest first.
            const Index count = std::min<Index>(panel_rows, table.rows() - top);
            const PairTable::Strip strip(table, top, count);
            for (Index across = 0; across <= down; ++across) {
                if (across % 16 == 15) job.checkpoint();
                double* const tile = tiles_.tile(down, across);
                strip.fill(across * panel_rows, panel_rows, tile, panel_rows);
                std::fill(tile + count * panel_rows, tile + tile_cells, no_pair);
                for (Index i = 0; i < count && across == down; ++i)
                    std::fill_n(tile + i * panel_rows + i, panel_rows - i, no_pair);
                for (Index i = 0; i < tile_cells; i += double_lanes)
                    largest[down] = simd::max(largest[down], simd::load(tile + i));
            }
        });
        for (const Doubles& values : largest) {
            for (int i = 0; i < double_lanes; ++i)
                unit_ = std::max(unit_, std::ldexp(1.0, std::ilogb(values[i])));
        }
    }

    double evaluate(const Dense<double>& map, Index, Dense<double>& pushes) override {
        const Index dims = map.cols, panel = dims * panel_rows;
        const Array<double> places =
            load_panels<double>(MatrixView<double>{map.values.data(), map.rows, dims},
                                Frame{std::vector<double>(dims)}, job_);
        Array<double> sums(places.size(), 0.0), stress(tiles_.panels(), 0.0);
        const auto side = [&](Index i) { return Side{&places[i * panel], &sums[i * panel]}; };
        for_tile_runs(tiles_.panels(), job_, [&](Index down, Index begin, Index end) {
            for (Index across = begin; across < end; ++across) {
                stress[down] +=
                    push_tile(tiles_.tile(down, across), 1 / unit_, side(down), side(across), dims);
            }
        });
        for (Index i = 0; i < map.rows; ++i) {
            for (Index axis = 0; axis < dims; ++axis)
                pushes.row(i)[axis] =
                    side(i / panel_rows).pushes[axis * panel_rows + i % panel_rows];
        }
        return std::accumulate(stress.begin(), stress.end(), 0.0);
    }

    double unit() const override { return unit_; }

private:
    SymmetricTiles<double> tiles_;
    Job& job_;
    double unit_ = 0;
};

}  // namespace

std::unique_ptr<Stress> metric_stress(const PairTable& dissimilarities, Job& job) {
    return std::make_unique<MetricStress>(dissimilarities, job);
}

}  // namespace starfold
