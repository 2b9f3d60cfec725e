// Kanungo's filter, on the box of a panel's rows. The squared distances of x from two centres
// differ by f_c(x) - f_a(x), where f_c(x) = |c|^2 - 2 c.x is linear. So in a box with middle m and
// half-widths h, the difference is at least f_c(m) - f_a(m) - 2 |c - a|.h, axis by axis.
#include "centers/center_search.hpp"

namespace starfold {
namespace {

using simd::Floats, simd::Ints;

float least_of(Floats values) {
    return simd::fold<float>(values, [](auto a, auto b) { return simd::min(a, b); });
}

}  // namespace

CenterSearch::Shortlist CenterSearch::shortlist(int count, Scratch& scratch) const {
    const Index dims = dims_;
    float *const scores = scratch.scores.data(), *const middle = scores + squares_.size(),
                 *const halves = middle + dims;
    float middle_square = 0, half_square = 0;
    for (Index j = 0; j < dims; ++j) {
        const float* const column = &scratch.panel[j * panel_rows];
        Floats lows = simd::load(column), highs = lows;
        for (int i = float_lanes; i < count; i += float_lanes) {
            lows = simd::min(lows, simd::load(column + i));
            highs = simd::max(highs, simd::load(column + i));
        }
        const float low = least_of(lows), high = -least_of(-highs);
        middle[j] = (high + low) / 2, halves[j] = (high - low) / 2;
        middle_square += middle[j] * middle[j], half_square += halves[j] * halves[j];
    }

    // The centre nearest the middle is the one to beat.
    Floats least = simd::broadcast(too_large);
    Ints nearest{};
    for (Id left = 0; left < count_; left += float_lanes) {
        const float* const factors = &by_axis_[left * dims];
        Floats score = simd::load(&squares_[left]);
        for (Index j = 0; j < dims; ++j) {
            score =
                simd::fma(simd::load(factors + j * float_lanes), simd::broadcast(middle[j]), score);
        }
        simd::store(scores + left, score);
        nearest = score < least ? simd::lane_numbers() + left : nearest;
        least = simd::min(score, least);
    }
    const float lowest = least_of(least);
    if (!(lowest < too_large && middle_square + half_square < too_large))
        return {all_.data(), 10 * too_large};
    const Id pivot = nearest[simd::lowest(simd::at_most(least, simd::broadcast(lowest)))];

    // Centres that only just lose are kept, or they would cut short every row's margin.
    const float room = std::max(0.25f * (lowest + middle_square + half_square / 3), 1e-30f);
    const float slack = 8 * rounding(dims);
    const float level =
        lowest + slack * (2 * (middle_square + half_square) + squares_[pivot]) + 1e-30f;
    const float* const own = &factors_[pivot * dims];
    Floats leads = simd::broadcast(10 * too_large);
    list(scratch.shortlist.data(), [&](Id left) {
        const float* const factors = &by_axis_[left * dims];
        Floats lead = simd::load(scores + left) - level - slack * simd::load(&squares_[left]);
        for (Index j = 0; j < dims; ++j) {
            const Floats apart = simd::abs(simd::load(factors + j * float_lanes) - own[j]);
            lead = simd::fma(-apart, simd::broadcast(halves[j]), lead);
        }
        leads = lead >= room ? simd::min(lead, leads) : leads;
        return ~simd::at_most(simd::broadcast(room), lead);
    });
    return {scratch.shortlist.data(), least_of(leads)};
}

}  // namespace starfold
