#include "centers/center_search.hpp"

namespace starfold {
namespace {

using simd::Floats, simd::Ints;

constexpr int vectors_for(int dims) { return dims ? 2 : tile_vectors; }

/// A squared distance carries its centre's place in a run in its lowest bits, so that taking the
/// least finds the label too.
constexpr int run_length = 256;
constexpr float tag_rounding = run_length * 0x1p-23f;

/// An upper bound on a squared distance, from its lower bound t and the row's own square. They
/// differ by at most r (6 |x|^2 + 4 |c|^2), and |c|^2 is at most 1.25 |x|^2 + 5 |x - c|^2.
template <class V>
V upper_bound(V lower, V square, float rounding) {
    const float growth = 1 / std::max(1 - 20 * rounding - 2 * tag_rounding, 0.0f);
    return (simd::max(lower, V{}) + 11 * rounding * square + 1e-30f) * growth;
}

}  // namespace

CenterSearch::CenterSearch(const Sample& sample, MatrixView<double> centers)
    : sample_(sample),
      centers_(centers),
      count_(centers.rows),
      dims_(centers.cols),
      factors_(simd::padded<float>(count_) * dims_, 0.0f),
      squares_(simd::padded<float>(count_), 10 * too_large),
      by_axis_(factors_.size()) {
    for (Index c = 0; c < count_; ++c) {
        const double square =
            squared_distance(centers.row(c), sample.frame.origin.data(), dims_, sample.frame.scale);
        if (square > 100 * too_large) continue;  // Like the padding, it is then simply far away.
        squares_[c] = square * (1 - 2 * rounding(dims_));
        for (Index j = 0; j < dims_; ++j) {
            factors_[c * dims_ + j] = -2 * sample.frame.to_frame(centers.row(c)[j], j);
        }
    }
    const Index width = squares_.size();
    for (Index left = 0; left < width; left += float_lanes) {
        for (Index j = 0; j < dims_; ++j) {
            for (int i = 0; i < float_lanes; ++i) {
                by_axis_[left * dims_ + j * float_lanes + i] = factors_[(left + i) * dims_ + j];
            }
        }
    }
}

template <int Dims>
void CenterSearch::bound(Strided<float> panel, Id* labels, float* margins, float* reaches) const {
    // A few known columns stay in registers, and short tiles let the comparisons overlap the sums.
    constexpr int vectors = vectors_for(Dims), height = Dims ? 2 : 4;
    const Index dims = Dims ? Dims : dims_;
    const float* const factors = factors_.data();
    const float* const center_squares = squares_.data();
    Floats squares[vectors] = {};
    // Compared as integers, which is quicker. Values that round below zero are then out of order,
    // but if there are two of those, the row is in doubt anyway.
    Ints best[vectors], second[vectors], found[vectors] = {};
    for (Index j = 0; j < dims; ++j) {
        STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
            const Floats x = simd::load(panel.row(j) + v * float_lanes);
            squares[v] = simd::fma(x, x, squares[v]);
        }
    }
    float starts[vectors * float_lanes];
    STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
        simd::store(starts + v * float_lanes, squares[v] * (1 - 3 * rounding(dims)));
        best[v] = second[v] = (Ints)simd::broadcast(10 * too_large);
    }
    for (Id run = 0; run < count_; run += run_length) {
        Ints before[vectors];
        STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) before[v] = best[v];
        const Id end = std::min<Index>(count_, run + run_length);
        for (Id c = run; c < end; c += height) {
            const float* rows[height];
            Floats sums[height][vectors];
            STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                rows[i] = factors + (c + i) * dims;
                STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                    sums[i][v] = simd::load(starts + v * float_lanes) + center_squares[c + i];
                }
            }
            sweep_tile(sums, rows, panel, dims, add_product);
            STARFOLD_UNROLLED_FOR (int i = 0; i < height; ++i) {
                const Ints tags = simd::broadcast(c + i);
                STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                    const Ints tagged = simd::splice((Ints)sums[i][v], tags, run_length - 1);
                    second[v] = simd::min(second[v], simd::max(best[v], tagged));
                    best[v] = simd::min(best[v], tagged);
                }
            }
        }
        STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
            found[v] = best[v] < before[v] ? (best[v] & (run_length - 1)) + run : found[v];
        }
    }
    STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
        const Floats near = upper_bound((Floats)best[v], squares[v], rounding(dims));
        const Floats far = simd::max((Floats)second[v] * (1 - 2 * tag_rounding), Floats{});
        const Floats margin = simd::sqrt(far) - simd::sqrt(near);
        const auto is_bounded = near + squares[v] < too_large;
        simd::store(margins + v * float_lanes, is_bounded ? margin : Floats{});
        simd::store(reaches + v * float_lanes, is_bounded ? near : simd::broadcast(too_large));
        simd::store(labels + v * float_lanes, found[v]);
    }
}

void CenterSearch::assign(Strided<float> panel, const Id* picks, int count, Id* labels,
                          float* margins) const {
    static constexpr decltype(&CenterSearch::bound<0>) kernels[] = {
        &CenterSearch::bound<0>, &CenterSearch::bound<1>, &CenterSearch::bound<2>,
        &CenterSearch::bound<3>, &CenterSearch::bound<4>, &CenterSearch::bound<5>,
        &CenterSearch::bound<6>, &CenterSearch::bound<7>, &CenterSearch::bound<8>};
    const int known = dims_ < Index{std::size(kernels)} ? dims_ : 0;
    float reaches[panel_rows];
    for (int i = 0; i < count; i += vectors_for(known) * float_lanes) {
        (this->*kernels[known])({panel.data + i, panel.stride}, labels + i, margins + i,
                                reaches + i);
    }
    for (int first = 0; first < count; first += float_lanes) {
        const simd::Mask doubts = simd::at_most(simd::load(margins + first), Floats{});
        simd::for_bits((doubts << first) & simd::first_bits(count), [&](int i) {
            labels[i] = settle({panel.data + i, panel.stride}, picks[i], reaches[i]);
        });
    }
}

/// Bounds one row's distances again, and measures those that could be within `reach`.
Id CenterSearch::settle(Strided<float> row, Index number, float reach) const {
    float square = 0;
    for (Index j = 0; j < dims_; ++j) square += *row.row(j) * *row.row(j);
    const float start = square * (1 - 3 * rounding(dims_));
    Id nearest = 0;
    double shortest = infinity;
    for (Index left = 0; left < count_; left += float_lanes) {
        Floats lower = simd::load(&squares_[left]) + start;
        for (Index j = 0; j < dims_; ++j) {
            const Floats factors = simd::load(&by_axis_[left * dims_ + j * float_lanes]);
            lower = simd::fma(factors, simd::broadcast(*row.row(j)), lower);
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
