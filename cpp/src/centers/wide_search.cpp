#include "centers/wide_search.hpp"

#include "base/transpose.hpp"
#include "centers/distance.hpp"

namespace starfold {
namespace {

using simd::Floats, simd::Ints;

constexpr float unbounded = std::numeric_limits<float>::infinity();

/// Distances from bounds on their squares, which may be NaN.
float least_root(float square) { return std::sqrt(simd::max(square, 0.0f)); }
float greatest_root(float square) { return simd::min(std::sqrt(square) * round_up, unbounded); }

}  // namespace

WideSearch::Scratch::Scratch(const WideSearch& search)
    : point(search.coder_.stride(), 0.0f),
      codes(panel_rows * search.coder_.pairs()),
      rivals(search.width()) {}

WideSearch::WideSearch(const Sample& sample, MatrixView<double> centers, std::vector<float> paths,
                       Job& job)
    : sample_(sample),
      centers_(centers),
      count_(centers.rows),
      coder_(centers.cols),
      paths_(std::move(paths)),
      points_(count_ * coder_.stride()),
      codes_(count_ * coder_.pairs()),
      panels_(panel_count(count_) * panel_rows * coder_.pairs()) {
    const Index stride = coder_.stride(), pairs = coder_.pairs();
    for (auto* values : {&paths_, &squares_, &lengths_, &errors_})
        values->resize(simd::padded<float>(count_));
    job.for_blocks(count_, simd::padded<float>(grain_for(stride)), [&](Index begin, Index end) {
        for (Index c = begin; c < end; ++c) {
            float* const point = &points_[c * stride];
            std::fill(point + centers.cols, point + stride, 0.0f);
            load_rows(centers, c, 1, sample.frame, point, stride);
            const Coding coding = coder_.encode(point, &codes_[c * pairs]);
            squares_[c] = coding.square, lengths_[c] = coding.length, errors_[c] = coding.error;
        }
        for (Index left = begin; left < end; left += float_lanes) {
            std::int32_t* const target = &panels_[(left & -panel_rows) * pairs + left % panel_rows];
            for (Index j = 0; j < pairs; j += float_lanes) {
                Ints square[float_lanes];  // The padding repeats the last code.
                STARFOLD_UNROLLED_FOR (int i = 0; i < float_lanes; ++i)
                    square[i] = simd::load(&codes_[std::min(left + i, end - 1) * pairs + j]);
                simd::transpose(square);
                STARFOLD_UNROLLED_FOR (int i = 0; i < float_lanes; ++i)
                    simd::store(target + (j + i) * panel_rows, square[i]);
            }
        }
    });
}

Coding WideSearch::encode(Index row, std::int32_t* code, Scratch& scratch) const {
    load_rows(sample_.rows, row, 1, sample_.frame, scratch.point.data(), coder_.stride());
    return coder_.encode(scratch.point.data(), code);
}

Index WideSearch::find_rivals(const Standing& standing, Index most, Scratch& scratch) const {
    const float *const lower = standing.lower, *const paths = paths_.data(), upper = standing.upper;
    Id* const rivals = scratch.rivals.data();
    Index found = 0;
    for (Id first = 0, count = count_; first < count && found <= most; first += 64) {
        simd::Mask near = 0;
        for (Id i = 0; i < std::min(64, count - first); i += float_lanes) {
            const Floats reach = (upper + simd::load(paths + first + i)) * round_up;
            near |= simd::at_most(simd::load(lower + first + i), reach) << i;
        }
        if (first == (standing.label & -64)) near &= ~simd::bit(standing.label - first);
        simd::for_bits(near & simd::first_bits(count - first),
                       [&](int i) { rivals[found++] = first + i; });
    }
    return found;
}

template <class Measure, class Prefer>
bool WideSearch::contest(Standing& standing, Index most, Scratch& scratch, const Measure& measure,
                         const Prefer& prefer) const {
    const auto bracket = [&](Id c) {
        const auto [least, greatest] = measure(c);
        standing.lower[c] = std::max(standing.lower[c], (least + paths_[c]) * round_down);
        return greatest;
    };
    const auto is_beyond = [&](Id c, float reach) {
        return standing.lower[c] > (reach + paths_[c]) * round_up;
    };
    standing.upper = std::min(standing.upper, bracket(standing.label));
    const Index rivals = find_rivals(standing, most, scratch);
    if (rivals > most) return false;
    for (Index i = 0; i < rivals; ++i) {
        const Id rival = scratch.rivals[i];
        if (is_beyond(rival, standing.upper)) continue;
        const float reach = bracket(rival);
        if (is_beyond(rival, standing.upper)) continue;
        if (is_beyond(standing.label, reach) || prefer(rival, reach)) {
            standing.label = rival;
            standing.upper = reach;
        }
    }
    return true;
}

bool WideSearch::settle(Standing& standing, Index most, Scratch& scratch) const {
    const auto by_codes = [&](Id c) {
        const float product = coder_.product(standing.code, &codes_[c * coder_.pairs()]);
        return std::pair(least_root(coder_.bound(standing.coding, coding_of(c), product, -1)),
                         greatest_root(coder_.bound(standing.coding, coding_of(c), product, 1)));
    };
    bool is_open = false;
    const auto is_likelier = [&](Id, float reach) {
        is_open = true;
        return reach < standing.upper;
    };
    if (!contest(standing, most, scratch, by_codes, is_likelier)) return false;
    if (is_open || standing.upper == unbounded) resolve(standing, scratch);
    return true;
}

void WideSearch::resolve(Standing& standing, Scratch& scratch) const {
    if (standing.upper < unbounded && find_rivals(standing, 0, scratch) == 0) return;
    const Index stride = coder_.stride();
    float* const point = scratch.point.data();
    load_rows(sample_.rows, standing.row, 1, sample_.frame, point, stride);
    const auto in_floats = [&](Id c) {
        const float distance =
            std::sqrt(sum_over_axes(point, &points_[c * stride], stride, add_square_difference));
        // The sum rounds, and so have the coordinates, by 2^-24 of |x| + |c| <= distance + 2 |c|.
        const float error = distance * coder_.rounding() + lengths_[c] * 0x1p-22f + 1e-15f;
        return distance + error < unbounded ? std::pair(distance - error, distance + error)
                                            : std::pair(0.0f, unbounded);
    };
    const auto exact = [&](Id c) {
        return std::pair(squared_distance(sample_, standing.row, centers_.row(c)), c);
    };
    contest(standing, count_, scratch, in_floats,
            [&](Id rival, float) { return exact(rival) < exact(standing.label); });
    if (standing.upper == unbounded && !(exact(standing.label).first < infinity))
        refuse_row(sample_.rows, standing.row);
}

void WideSearch::search(Standing* standings, Index count, Scratch& scratch) const {
    const Index pairs = coder_.pairs();
    for (Index i = 0; i < count; ++i) {
        std::int32_t* const place = &scratch.codes[i * pairs];
        if (standings[i].code != place) std::copy_n(standings[i].code, pairs, place);
    }
    for (Index first = 0; first < count_; first += panel_rows) {
        const auto keep = [&](Index i, Index left, Ints products) {
            simd::store(standings[i].lower + first + left,
                        __builtin_convertvector(products, Floats));
        };
        simd::with_pair_products([&](auto step) {
            for_products<std::int32_t>(
                {scratch.codes.data(), pairs}, count, {&panels_[first * pairs], panel_rows},
                std::min<Index>(panel_rows, count_ - first), pairs, step, keep);
        });
    }
    for (Standing* standing = standings; standing < standings + count; ++standing) {
        const Coding coding = standing->coding;
        float* const lower = standing->lower;
        Floats least = simd::broadcast(unbounded);
        Ints nearest{};
        for (Id c = 0; c < count_; c += float_lanes) {
            const CodingOf<Floats> theirs{simd::load(&squares_[c]), simd::load(&lengths_[c]),
                                          simd::load(&errors_[c])};
            const Floats products = simd::load(lower + c);
            const Floats below = simd::max(coder_.bound(coding, theirs, products, -1), Floats{});
            const Floats above = coder_.bound(coding, theirs, products, 1);
            simd::store(lower + c, (simd::sqrt(below) + simd::load(&paths_[c])) * round_down);
            const Ints numbers = simd::lane_numbers() + c,
                       wins = (above < least) & (numbers < Id(count_));
            least = wins ? above : least;
            nearest = wins ? numbers : nearest;
        }
        const float lowest =
            simd::fold<float>(least, [](auto a, auto b) { return simd::min(a, b); });
        standing->label = nearest[simd::lowest(simd::at_most(least, simd::broadcast(lowest)))];
        standing->upper = greatest_root(lowest);
        resolve(*standing, scratch);
    }
}

}  // namespace starfold
