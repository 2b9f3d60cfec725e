#include "centers/wide_search.hpp"

#include "centers/distance.hpp"
#include "linalg/products.hpp"

namespace starfold {
namespace {

using simd::Floats, simd::Ints;

constexpr float unbounded = std::numeric_limits<float>::infinity();
/// The length of every code. Its numbers then fit 16 bits, and the product of two fits 32.
constexpr float resolution = 32000;

template <class Step>
float sum_over_axes(const float* a, const float* b, Index size, const Step& step) {
    Floats sums[4] = {};
    Index j = 0;
    for (; j + 4 * float_lanes <= size; j += 4 * float_lanes) {
        STARFOLD_UNROLLED_FOR (int v = 0; v < 4; ++v) {
            sums[v] = step(sums[v], simd::load(a + j + v * float_lanes),
                           simd::load(b + j + v * float_lanes));
        }
    }
    for (; j < size; j += float_lanes)
        sums[0] = step(sums[0], simd::load(a + j), simd::load(b + j));
    return simd::sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/// The relative rounding of such a sum, and of a few steps after it.
float rounding(Index size) { return (size / float_lanes + 16) * 0x1p-24f; }

}  // namespace

WideSearch::Scratch::Scratch(const WideSearch& search)
    : points(panel_rows * search.stride_),
      codes(points.size() / 2),
      rivals(search.width() + float_lanes) {}

WideSearch::WideSearch(const Sample& sample, MatrixView<double> centers, std::vector<float> paths,
                       Job& job)
    : sample_(sample),
      centers_(centers),
      count_(centers.rows),
      stride_(2 * simd::padded<float>((centers.cols + 1) / 2)),
      paths_(std::move(paths)),
      points_(count_ * stride_),
      codes_(panel_count(count_) * panel_rows * stride_ / 2) {
    const Index padded = simd::padded<float>(count_), pairs = stride_ / 2;
    for (auto* values : {&paths_, &squares_, &lengths_, &errors_}) values->resize(padded);
    job.for_blocks(padded, panel_grain(32 * stride_), [&](Index begin, Index end) {
        Array<std::int32_t> code(pairs);
        for (Index c = begin; c < end; ++c) {
            if (c < count_) {  // The padding repeats the last code.
                float* const point = &points_[c * stride_];
                std::fill(point + centers.cols, point + stride_, 0.0f);
                load_rows(centers, c, 1, sample.frame, point, stride_);
                const Coding coding = encode(point, code.data());
                squares_[c] = coding.square, lengths_[c] = coding.length, errors_[c] = coding.error;
            }
            std::int32_t* const column = &codes_[(c - c % panel_rows) * pairs + c % panel_rows];
            for (Index j = 0; j < pairs; ++j) column[j * panel_rows] = code[j];
        }
    });
}

WideSearch::Coding WideSearch::encode(const float* point, std::int32_t* code) const {
    const float square = sum_over_axes(point, point, stride_, add_product);
    if (!(square < 1e35f)) {  // Too far out for float32: NaN makes all its bounds zero.
        std::fill_n(code, stride_ / 2, 0);
        return {NAN, NAN, NAN};
    }
    const float length = std::max(std::sqrt(square), 1e-15f), factor = resolution / length;
    constexpr float rounder = 0x1.8p23f;  // Adding it leaves the nearest integer in the low bits.
    Floats misses{};
    const auto round = [&](Index j) {
        const Floats exact = simd::load(point + j) * factor, shifted = exact + rounder;
        const Floats miss = exact - (shifted - rounder);
        misses = simd::fma(miss, miss, misses);
        return (simd::Vector<std::uint32_t>)shifted;
    };
    for (Index j = 0; j < stride_; j += 2 * float_lanes) {
        simd::store(code + j / 2, (Ints)((round(j) & 0xffff) | round(j + float_lanes) << 16));
    }
    // Two errors e and f move a product by e + f + e f, and neither exceeds 0.016.
    return {square, length, 1.03f * std::sqrt(simd::sum(misses)) / resolution + 0x1p-21f};
}

void WideSearch::load(Index row, Index place, Scratch& scratch) const {
    float* const point = &scratch.points[place * stride_];
    std::fill(point + centers_.cols, point + stride_, 0.0f);
    load_rows(sample_.rows, row, 1, sample_.frame, point, stride_);
}

Index WideSearch::find_rivals(const Standing& standing, Scratch& scratch) const {
    Index found = 0;
    for (Id left = 0; left < count_; left += float_lanes) {
        const Floats reach = (standing.upper + simd::load(&paths_[left])) * round_up;
        const Ints numbers = simd::lane_numbers() + left;
        const simd::Mask near = simd::at_most(simd::load(standing.lower + left), reach) &
                                simd::first_bits(count_ - left) &
                                ~simd::equal(numbers, simd::broadcast(standing.label));
        simd::store_packed(&scratch.rivals[found], numbers, near);
        found += simd::count(near);
    }
    return found;
}

/// Measures in float32, renews the lower bound, and returns an upper one.
float WideSearch::bracket(const float* point, Id c, float& lower) const {
    const float distance =
        std::sqrt(sum_over_axes(point, &points_[c * stride_], stride_, add_square_difference));
    // The sum rounds, and so have the coordinates, by 2^-24 of |x| + |c| <= distance + 2 |c|.
    const float error = distance * rounding(stride_) + lengths_[c] * 0x1p-22f + 1e-15f;
    const bool finite = distance + error < unbounded;
    lower = finite ? (distance - error + paths_[c]) * round_down : 0;
    return finite ? distance + error : unbounded;
}

bool WideSearch::settle(Standing& standing, Index place, Index most, Scratch& scratch) const {
    const float* const point = &scratch.points[place * stride_];
    float* const lower = standing.lower;
    standing.upper = bracket(point, standing.label, lower[standing.label]);
    const Index rivals = find_rivals(standing, scratch);
    if (rivals > most) return false;
    const auto is_beyond = [&](Id c, float reach) {
        return lower[c] > (reach + paths_[c]) * round_up;
    };
    const auto exact = [&](Id c) {
        return std::pair(squared_distance(sample_, standing.row, centers_.row(c)), c);
    };
    for (Index i = 0; i < rivals; ++i) {
        const Id rival = scratch.rivals[i];
        if (is_beyond(rival, standing.upper)) continue;
        const float reach = bracket(point, rival, lower[rival]);
        if (is_beyond(rival, standing.upper)) continue;
        if (is_beyond(standing.label, reach) || exact(rival) < exact(standing.label)) {
            standing.label = rival;
            standing.upper = reach;
        }
    }
    if (standing.upper == unbounded && !(exact(standing.label).first < infinity))
        refuse_row(sample_.rows, standing.row);
    return true;
}

void WideSearch::search(Standing* standings, Index count, Scratch& scratch) const {
    const Index pairs = stride_ / 2;
    Coding codings[panel_rows];
    for (Index i = 0; i < count; ++i)
        codings[i] = encode(&scratch.points[i * stride_], &scratch.codes[i * pairs]);
    for (Index first = 0; first < count_; first += panel_rows) {
        const auto keep = [&](Index i, Index left, Ints products) {
            simd::store(standings[i].lower + first + left, (Floats)products);
        };
        simd::with_pair_products([&](auto step) {
            for_products<std::int32_t>(
                {scratch.codes.data(), pairs}, count, {&codes_[first * pairs], panel_rows},
                std::min<Index>(panel_rows, count_ - first), pairs, step, keep);
        });
    }
    const float shrink = 1 - 3 * rounding(stride_);
    for (Index i = 0; i < count; ++i) {
        const auto [square, length, error] = codings[i];
        float* const lower = standings[i].lower;
        Floats least = simd::broadcast(unbounded);
        Ints nearest{};
        for (Id c = 0; c < count_; c += float_lanes) {
            const Floats product = __builtin_convertvector((Ints)simd::load(lower + c), Floats);
            const Floats cosine =
                product * (1 / (resolution * resolution)) + (error + simd::load(&errors_[c]));
            const Floats bound = (square + simd::load(&squares_[c])) * shrink - 1e-30f -
                                 2 * length * simd::load(&lengths_[c]) * cosine;
            simd::store(
                lower + c,
                (simd::sqrt(simd::max(bound, Floats{})) + simd::load(&paths_[c])) * round_down);
            const Ints numbers = simd::lane_numbers() + c,
                       wins = (bound < least) & (numbers < Id(count_));
            least = wins ? bound : least;
            nearest = wins ? numbers : nearest;
        }
        const float lowest =
            simd::fold<float>(least, [](auto a, auto b) { return simd::min(a, b); });
        standings[i].label = nearest[simd::lowest(simd::at_most(least, simd::broadcast(lowest)))];
        settle(standings[i], i, count_, scratch);
    }
}

}  // namespace starfold
