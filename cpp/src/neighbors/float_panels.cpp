#include "neighbors/float_panels.hpp"

#include "linalg/panel.hpp"
#include "linalg/products.hpp"

namespace starfold {
namespace {

/// Fills a tile with the sums of `step` over the axes, for the first `count` rows of a panel and
/// all of another.
template <class Step, class Merge>
void sum_tile(const float* rows, Index count, const float* others, Index dims, float* tile,
              const Step& step, const Merge& merge) {
    constexpr Index part = FloatPanels::part_axes;
    constexpr int tall = 5, wide = tile_vectors * float_lanes;
    std::fill_n(tile, tile_cells, 0.0f);
    for (Index axis = 0; axis < dims; axis += part) {
        const Index at = axis * panel_rows, depth = std::min(part, dims - axis);
        for (Index top = 0; top < count; top += tall) {
            // The last rows of a panel are taken with some before them, which are not stored again.
            const Index first = std::min<Index>(top, panel_rows - tall);
            const float* const own = rows + at + first;
            const float* const starts[tall] = {own, own + 1, own + 2, own + 3, own + 4};
            if (axis + part + top + tall <= dims) {
                const Index ahead = at + (part + top) * panel_rows;
                simd::prefetch(rows + ahead, tall * panel_rows);
                simd::prefetch(others + ahead, tall * panel_rows);
            }
            for (int left = 0; left < panel_rows; left += wide) {
                simd::Floats sums[tall][tile_vectors] = {};
                sweep_tile(sums, starts, Strided<float>{others + at + left, panel_rows}, depth,
                           step, panel_rows);
                STARFOLD_UNROLLED_FOR (int i = 0; i < tall; ++i) {
                    if (first + i < top) continue;
                    STARFOLD_UNROLLED_FOR (int v = 0; v < tile_vectors; ++v) {
                        float* const cells =
                            tile + (first + i) * panel_rows + left + v * float_lanes;
                        simd::store(cells, merge(simd::load(cells), sums[i][v]));
                    }
                }
            }
        }
    }
}

}  // namespace

FloatPanels::FloatPanels(const Rows& rows, Frame frame, Job& job)
    : rows_(rows), frame_(std::move(frame)) {
    const Index size = row_count(rows), dims = frame_.dims();
    squares_.resize(panel_count(size) * panel_rows);
    panels_.resize(squares_.size() * dims);
    job.for_blocks(size, panel_grain(8 * dims), [&](Index begin, Index end) {
        for_panels(begin, end, job, [&](Index first, int count) {
            load_panel(rows, first, count, frame_, &panels_[first * dims]);
            find_squares(panel(first), &squares_[first]);
        });
    });
    squares_.resize(size);
}

void FloatPanels::find_squares(const float* panel, double* squares) const {
    double sums[panel_rows] = {};
    for (const float* x = panel; x < panel + frame_.dims() * panel_rows; x += panel_rows) {
        for (int i = 0; i < panel_rows; ++i) sums[i] += double{x[i]} * x[i];
    }
    std::copy_n(sums, panel_rows, squares);
}

void FloatPanels::measure(std::optional<Norm> norm, const float* rows, Index count, Index left,
                          float* tile) const {
    if (!norm)
        return sum_tile(rows, count, panel(left), frame_.dims(), tile, add_product, std::plus{});
    with_norm<false>(*norm, [&](auto geometry) {
        sum_tile(rows, count, panel(left), frame_.dims(), tile, geometry.step,
                 [](auto a, auto b) { return decltype(geometry)::merge(a, b); });
    });
}

}  // namespace starfold
