#include "kernels/float_distances.hpp"

namespace starfold {
namespace {

/// Fills a tile with the sums of `step` over the axes, for the first `count` rows of a panel and
/// all of another.
template <class Step, class Merge>
void sum_tile(const float* rows, Index count, const float* others, Index dims, float* tile,
              const Step& step, const Merge& merge) {
    constexpr Index part = FloatDistances::part_axes;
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

template <Norm norm>
void sum_gaps(const float* rows, Index count, const float* others, Index dims, float* tile) {
    using G = Geometry<norm, false>;
    sum_tile(
        rows, count, others, dims, tile,
        [](auto sum, auto a, auto b) { return G::add_fused(sum, G::gap(a, b, 0)); },
        [](auto a, auto b) { return G::merge(a, b); });
}

}  // namespace

FloatDistances::FloatDistances(const Rows& rows, Frame frame, Norm norm, Job& job)
    : frame_(std::move(frame)), norm_(norm), squares_(row_count(rows)) {
    const Index size = squares_.size(), dims = frame_.dims();
    panels_.resize(panel_count(size) * panel_rows * dims);
    job.for_blocks(size, panel_grain(8 * dims), [&](Index begin, Index end) {
        for_panels(begin, end, job, [&](Index first, int count) {
            float* const values = &panels_[first * dims];
            load_panel(rows, first, count, frame_, values);
            double sums[panel_rows] = {};
            for (const float* x = values; x < values + dims * panel_rows; x += panel_rows) {
                for (int i = 0; i < panel_rows; ++i) sums[i] += double{x[i]} * x[i];
            }
            for (int i = 0; i < count; ++i)
                squares_[first + i] = sums[i] < 1e38 ? sums[i] : infinity;
        });
    });
}

void FloatDistances::measure(const float* rows, Index count, Index left, float* tile) const {
    const auto kernel = norm_ == Norm::euclidean   ? sum_gaps<Norm::euclidean>
                        : norm_ == Norm::manhattan ? sum_gaps<Norm::manhattan>
                                                   : sum_gaps<Norm::chebyshev>;
    kernel(rows, count, panel(left), frame_.dims(), tile);
}

void FloatDistances::fill(Index top, Index count, Index left, double* tile) const {
    alignas(64) float sums[tile_cells];
    if (by_products_)
        sum_tile(panel(top), count, panel(left), frame_.dims(), sums, add_product, std::plus{});
    else
        measure(panel(top), count, left, sums);
    const Index width = std::min<Index>(panel_rows, squares_.size() - left);
    for (Index i = 0; i < count; ++i, tile += panel_rows) {
        std::copy_n(sums + i * panel_rows, panel_rows, tile);
        for (Index j = 0; j < width && by_products_; ++j)
            tile[j] = simd::max(squares_[top + i] - 2 * tile[j] + squares_[left + j], 0.0);
    }
}

TileSource FloatDistances::tiles(PairTable::Finish finish) && {
    const Index size = squares_.size();
    const auto own = std::make_shared<const FloatDistances>(std::move(*this));
    return {size, [=](Index top, Index count) -> TileSource::Filler {
                return [=](Index left, double* tile) {
                    own->fill(top, count, left, tile);
                    finish(tile, count * panel_rows);
                    for (Index i = 0; i < count && size - left < panel_rows; ++i)
                        std::fill(tile + i * panel_rows + (size - left),
                                  tile + (i + 1) * panel_rows, 0.0);
                };
            }};
}

}  // namespace starfold
