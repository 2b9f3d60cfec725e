#include "centers/center_search.hpp"

#include "centers/distance.hpp"
#include "linalg/products.hpp"

namespace starfold {

using simd::Floats, simd::Ints;

CenterSearch::Scratch::Scratch(const CenterSearch& search)
    : panel(panel_rows * search.dims_, 0.0f),
      scores(search.squares_.size() + 2 * search.dims_),
      shortlist(search.all_.size()) {}

CenterSearch::CenterSearch(const Sample& sample, MatrixView<double> centers)
    : sample_(sample),
      centers_(centers),
      loader_(sample),
      count_(centers.rows),
      dims_(centers.cols),
      factors_((count_ + 1) * dims_, 0.0f),
      squares_(simd::padded<float>(count_ + 1), 10 * too_large),
      by_axis_(simd::padded<float>(count_) * dims_, 0.0f),
      all_(count_ + 2 * float_lanes) {
    for (Index c = 0; c < count_; ++c) {
        const double square =
            squared_distance(centers.row(c), sample.frame.origin.data(), dims_, sample.frame.scale);
        if (square > 100 * too_large) continue;  // Like the padding, it is then simply far away.
        squares_[c] = square * (1 - 2 * rounding(dims_));
        float* const column = &by_axis_[(c - c % float_lanes) * dims_ + c % float_lanes];
        for (Index j = 0; j < dims_; ++j) {
            column[j * float_lanes] = factors_[c * dims_ + j] =
                -2 * sample.frame.to_frame(centers.row(c)[j], j);
        }
    }
    list(all_.data(), [](Id) { return ~simd::Mask{0}; });
}

template <int Dims>
void CenterSearch::bound(const float* panel, int count, Shortlist tried, Bounds& bounds) const {
    // A few known columns stay in registers, and short tiles let the comparisons overlap the sums.
    constexpr int vectors = Dims ? 2 : tile_vectors, height = Dims ? 2 : tile_centers;
    constexpr float tag_rounding = run_length * 0x1p-23f;
    const Index dims = Dims ? Dims : dims_;
    const float *const factors = factors_.data(), *const center_squares = squares_.data();
    // A squared distance and its lower bound differ by at most r (6 |x|^2 + 4 |c|^2), and |c|^2 is
    // at most 1.25 |x|^2 + 5 |x - c|^2.
    const float growth = 1 / std::max(1 - 20 * rounding(dims) - 2 * tag_rounding, 0.0f);
    for (int first = 0; first < count; first += vectors * float_lanes) {
        const Strided<float> rows{panel + first, panel_rows};
        Floats squares[vectors] = {}, starts[vectors];
        // Compared as integers, which is quicker. Values that round below zero are then out of
        // order, but if there are two of those, the row is in doubt anyway.
        Ints best[vectors], second[vectors], found[vectors] = {};
        for (Index j = 0; j < dims; ++j) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                const Floats x = simd::load(rows.row(j) + v * float_lanes);
                squares[v] = simd::fma(x, x, squares[v]);
            }
        }
        STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
            starts[v] = squares[v] * (1 - 3 * rounding(dims));
            simd::store(bounds.starts + first + v * float_lanes, starts[v]);
            best[v] = second[v] = (Ints)simd::broadcast(10 * too_large);
        }
        for (const Id* next = tried.centers; *next < count_;) {
            const Id run = *next & -run_length, end = std::min(count_, run + run_length);
            Ints before[vectors];
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) before[v] = best[v];
            do {
                const float* tile[height];
                Floats sums[height][vectors];
                STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                    tile[i] = factors + next[i] * dims;
                    STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                        const Floats start =
                            Dims ? starts[v] : simd::load(bounds.starts + first + v * float_lanes);
                        sums[i][v] = start + center_squares[next[i]];
                    }
                }
                sweep_tile(sums, tile, rows, dims, add_product);
                STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                    const Ints tags = simd::broadcast(next[i]);
                    STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                        const Ints tagged = simd::splice((Ints)sums[i][v], tags, run_length - 1);
                        second[v] = simd::min(second[v], simd::max(best[v], tagged));
                        best[v] = simd::min(best[v], tagged);
                    }
                }
                next += height;
            } while (*next < end);
            next += -(next - tried.centers) & (tile_centers - 1);
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                found[v] = best[v] < before[v] ? (best[v] & (run_length - 1)) + run : found[v];
            }
        }
        STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
            const int at = first + v * float_lanes;
            const Floats least = simd::max((Floats)best[v], Floats{});
            const Floats near = (least + 11 * rounding(dims) * squares[v] + 1e-30f) * growth;
            const Floats far = simd::min((Floats)second[v], least + tried.lead);
            const Floats margin =
                simd::sqrt(simd::max(far * (1 - 2 * tag_rounding), Floats{})) - simd::sqrt(near);
            const auto is_bounded = near + squares[v] < too_large;
            simd::store(bounds.margins + at, is_bounded ? margin : Floats{});
            simd::store(bounds.reaches + at, is_bounded ? near : simd::broadcast(too_large));
            simd::store(bounds.labels + at, found[v]);
        }
    }
}

void CenterSearch::assign(const Id* picks, int count, Scratch& scratch, Id* labels,
                          float* margins) const {
    static constexpr decltype(&CenterSearch::bound<0>) kernels[] = {
        &CenterSearch::bound<0>, &CenterSearch::bound<1>, &CenterSearch::bound<2>,
        &CenterSearch::bound<3>, &CenterSearch::bound<4>, &CenterSearch::bound<5>,
        &CenterSearch::bound<6>, &CenterSearch::bound<7>, &CenterSearch::bound<8>};
    float* const panel = scratch.panel.data();
    loader_.load(picks, count, panel);
    Bounds bounds;
    bounds.labels = labels, bounds.margins = margins;
    (this->*kernels[dims_ < Index{std::size(kernels)} ? dims_ : 0])(
        panel, count,
        sample_.is_sorted ? shortlist(count, scratch) : Shortlist{all_.data(), 10 * too_large},
        bounds);
    const simd::Mask doubts = simd::mask_of_64<float>(
        [&](int i) { return simd::at_most(simd::load(margins + i), Floats{}); });
    simd::for_bits(doubts & simd::first_bits(count), [&](int i) {
        labels[i] = settle(panel + i, picks[i], bounds.starts[i], bounds.reaches[i]);
    });
}

/// Bounds one row's distances again, and measures those that could be within `reach`.
Id CenterSearch::settle(const float* row, Index number, float start, float reach) const {
    Id nearest = 0;
    double shortest = infinity;
    for (Index left = 0; left < count_; left += float_lanes) {
        Floats lower = simd::load(&squares_[left]) + start;
        for (Index j = 0; j < dims_; ++j) {
            const Floats factors = simd::load(&by_axis_[left * dims_ + j * float_lanes]);
            lower = simd::fma(factors, simd::broadcast(row[j * panel_rows]), lower);
        }
        const simd::Mask real = simd::first_bits(std::min<Index>(float_lanes, count_ - left));
        const simd::Mask near = simd::at_most(lower, simd::broadcast(reach));
        simd::for_bits(reach < too_large ? near & real : real, [&](int i) {
            const double distance = squared_distance(sample_, number, centers_.row(left + i));
            if (distance < shortest) shortest = distance, nearest = left + i;
        });
    }
    // Rows with no finite distance all come here, so placing rows needs no other pass to check
    // them.
    if (shortest == infinity) refuse_row(sample_.rows, number);
    return nearest;
}

}  // namespace starfold
