#include "hierarchy/bisection.hpp"

#include <numeric>

#include "base/transpose.hpp"
#include "centers/distance.hpp"
#include "hierarchy/rules.hpp"
#include "linalg/vectors.hpp"

namespace starfold {
namespace {

constexpr int max_steps = 100;
constexpr double tolerance = 1e-3;  // Stop once a step parts the halves by less than this share.

/// simd::sum of each vector, to the last bit, one a lane.
template <int Side = double_lanes / 2>
[[gnu::always_inline]] inline simd::Doubles sum_each(simd::Doubles (&vectors)[double_lanes]) {
    STARFOLD_UNROLLED_FOR (int i = 0; i < Side; ++i) {
        simd::swap_blocks<Side>(vectors[i], vectors[i + Side],
                                std::make_integer_sequence<int, double_lanes>{});
        vectors[i] += vectors[i + Side];
    }
    if constexpr (Side > 1) sum_each<Side / 2>(vectors);
    return vectors[0];
}

double length_of_normal(const Array<double>& plane) {
    const Index dims = plane.size() / 2;
    return std::sqrt(dot(&plane[dims], &plane[dims], dims));
}

}  // namespace

Bisection::Bisection(const Rows& points, double magnitude)
    : points_(points),
      dims_(column_count(points)),
      stride_(simd::padded<double>(dims_)),
      scale_(scale_for_squares(magnitude)),
      now_{Array<double>(plane_size(dims_), 0.0), 0},
      next_plane_(now_.plane),
      sums_(2 * stride_ + 1) {}

void Bisection::reset(VectorView<Id> rows) {
    rows_ = rows;
    grain_ = rows.size, blocks_ = 1;
    if (rows.size * (8 + dims_ / 2) > 8 * light_grain) {
        grain_ = std::max({grain_for(8 + dims_ / 2), rows.size / 256, Index{32}});
        blocks_ = (rows.size + grain_ - 1) / grain_;
    }
    steps_ = 0, distance_ = path_ = 0;
    is_settled_ = is_going_back_ = false;
    parts_.resize(blocks_ * part_size());
    sides_.resize(rows.size);
    timers_.resize(rows.size);
}

void Bisection::begin(VectorView<Id> rows, const Start& start) {
    reset(rows);
    now_ = start, next_plane_ = start.plane;
    normal_length_ = length_of_normal(now_.plane);
}

void Bisection::begin(VectorView<Id> rows, Random random) {
    reset(rows);
    copy_row(points_, rows[random.below(rows.size, 0)], now_.plane.data());
    std::copy_n(now_.plane.begin(), dims_, next_plane_.begin());
    weights_.resize(rows.size);
    const auto weigh = [&](auto points) {
        for (Index i = 0; i < rows.size; ++i) {
            weights_[i] = squared_distance(points.row(rows[i]), now_.plane.data(), dims_, scale_);
        }
    };
    std::visit(weigh, points_);
    std::partial_sum(weights_.begin(), weights_.end(), weights_.begin());
    const auto drawn =
        std::upper_bound(weights_.begin(), weights_.end() - 1, random.uniform(1) * weights_.back());

    std::fill(sums_.begin(), sums_.end(), 0.0);
    copy_row(points_, rows[drawn - weights_.begin()], &sums_[stride_]);
    for (Index axis = 0; axis < dims_; ++axis) sums_[stride_ + axis] -= now_.plane[axis];
    sums_.back() = 1;
    is_settled_ = weights_.back() == 0 || plane_between_means(2, now_.plane.data()) == 0;
    now_.radius = std::sqrt(weights_.back() / rows.size) / scale_;
    normal_length_ = length_of_normal(now_.plane);
}

/// After the first step, only the rows that change side are added up. Rows that are known to
/// be shorter than a vector need no loops.
template <bool IsShort, bool IsFirst, class T>
void Bisection::visit(MatrixView<T> points, const Id* places, Index count, double* sums) {
    const Index dims = IsShort ? dims_ & (double_lanes - 1) : dims_;
    const Index stride = IsShort ? double_lanes : stride_, ahead = 1 + 256 / stride;
    const double *const plane = now_.plane.data(), unit = 1 / now_.radius, path = path_;
    const double factor = unit / normal_length_;
    const Id* const rows = rows_.data;
    char* const sides = sides_.data();
    Timer* const timers = timers_.data();
    const auto fetch = [&](Index i) {
        const T* const row = points.row(rows[places[i]]);
        if (!IsShort) return simd::prefetch(row, dims);
        simd::prefetch_line(row), simd::prefetch_line(row + dims - 1);
    };
    for (Index i = 0; i < std::min(ahead, count); ++i) fetch(i);
    Index crossed = 0;
    for (Index first = 0; first < count; first += double_lanes) {
        simd::Doubles along[double_lanes], squares[double_lanes], levers{};
        STARFOLD_UNROLLED_FOR (int i = 0; i < double_lanes; ++i) {
            if (first + i + ahead < count) fetch(first + i + ahead);
            const Id place = places[std::min(first + i, count - 1)];
            simd::Doubles parts[2] = {};
            along[i] = along_normal(points.row(rows[place]), plane, dims, [&](auto offsets) {
                offsets *= unit;
                parts[0] = std::exchange(parts[1], simd::fma(offsets, offsets, parts[0]));
            });
            if (IsFirst) squares[i] = parts[0] + parts[1];
            if (!IsFirst) levers[i] = timers[place].lever;
        }
        if (IsFirst) levers = simd::sqrt(sum_each(squares)) + 1;
        const simd::Doubles heights = sum_each(along) - plane[2 * dims];
        const simd::Mask below = simd::at_most(heights, simd::Doubles{});
        float lasting[double_lanes];
        simd::store_narrowed(lasting, path + simd::abs(heights) * factor / levers);
        for (int i = 0; i < std::min<Index>(double_lanes, count - first); ++i) {
            const Id place = places[first + i];
            const bool side = ~below >> i & 1;
            timers[place].deadline = lasting[i];
            if (IsFirst) timers[place].lever = levers[i];
            if (!IsFirst && side == sides[place]) continue;
            const auto add_to = [&](double* total, double share) {
                simd::for_vectors(
                    points.row(rows[place]), plane, dims, [=](Index j, auto x, auto point) {
                        simd::store(total + j, simd::load(total + j) + share * (x - point));
                    });
            };
            add_to(sums + side * stride, 1);
            if (!IsFirst) add_to(sums + !side * stride, -1);
            crossed += IsFirst ? side : 2 * side - 1;
            sides[place] = side;
        }
    }
    sums[2 * stride] += crossed;
}

void Bisection::assign(Index block) {
    double* const sums = &parts_[block * part_size()];
    std::fill_n(sums, 2 * stride_ + (steps_ == 0), 0.0);
    const float due = path_ * (1 + 1e-5) + 1e-7;  // With room for rounding.
    const Timer* const timers = timers_.data();
    Id places[1024];
    for (Index next = block_start(block), end = block_start(block + 1); next < end;) {
        const Index stop = std::min<Index>(end, next + std::size(places));
        Index count = 0;
        if (steps_ == 0) std::iota(places, places + (count = stop - next), next);
        for (Index i = next; steps_ > 0 && i < stop; ++i)
            places[count] = i, count += !(timers[i].deadline > due);
        const auto visit_from = [&](auto points) {
            using T = std::decay_t<decltype(*points.data)>;
            static constexpr decltype(&Bisection::visit<0, 0, T>) kernels[2][2] = {
                {&Bisection::visit<0, 0, T>, &Bisection::visit<0, 1, T>},
                {&Bisection::visit<1, 0, T>, &Bisection::visit<1, 1, T>}};
            (this->*kernels[dims_ < double_lanes][steps_ == 0])(points, places, count, sums);
        };
        std::visit(visit_from, points_);
        next = stop;
    }
}

void Bisection::turn_to_next_plane() {
    const double length = length_of_normal(next_plane_);
    const double *const before = &now_.plane[dims_], *const after = &next_plane_[dims_];
    const double cosine = dot(before, after, dims_) / (length * normal_length_);
    const double turn = std::sqrt(std::max(2 - 2 * cosine, 0.0) + 1e-15 * (dims_ + 4));
    const double shift = std::abs(after[dims_] / length - before[dims_] / normal_length_);
    path_ += std::max(shift / now_.radius, turn);
    normal_length_ = length;
    now_.plane.swap(next_plane_);
}

void Bisection::advance() {
    is_settled_ = is_going_back_;
    if (is_settled_) return;
    if (steps_++ == 0) std::fill(sums_.begin(), sums_.end(), 0.0);
    sums_.back() = 0;
    for (Index block = 0; block < blocks_; ++block) {
        for (Index j = 0; j <= 2 * stride_; ++j) sums_[j] += parts_[block * part_size() + j];
    }
    const double distance = plane_between_means(rows_.size, next_plane_.data());
    is_going_back_ = distance == 0 && steps_ > 1;  // Rounding has emptied a side.
    if (!is_going_back_) {
        is_settled_ =
            distance <= distance_ * (1 + tolerance) || steps_ == max_steps || rows_.size == 2;
        distance_ = distance;
    }
    if (!is_settled_) turn_to_next_plane();
}

/// Sets a plane's normal and level from the sums, and returns Ward's distance between the sides.
/// If that is zero, the plane is left alone.
double Bisection::plane_between_means(Index size, double* plane) const {
    const double second = sums_.back(), first = size - second;
    if (first == 0 || second == 0) return 0;
    const double of_first = 1 / first, of_second = 1 / second;
    const auto gap = [&](Index i) { return sums_[stride_ + i] * of_second - sums_[i] * of_first; };
    double widest = 0, squares = 0, level = 0;
    for (Index axis = 0; axis < dims_; ++axis) widest = simd::max(widest, std::abs(gap(axis)));
    if (widest == 0) return 0;
    // A normal of about unit length keeps products in range, whatever the units.
    const double scale = std::ldexp(1.0, std::min(-std::ilogb(widest), 1023));
    for (Index axis = 0; axis < dims_; ++axis) {
        const double normal = plane[dims_ + axis] = gap(axis) * scale;
        squares += normal * normal;
        level += normal * (sums_[axis] * of_first + gap(axis) / 2);
    }
    plane[2 * dims_] = level;
    return std::sqrt(2 * first * second / size * squares) / scale;
}

}  // namespace starfold
