#include "hierarchy/bisector.hpp"

#include <numeric>

#include "centers/distance.hpp"
#include "hierarchy/rules.hpp"

namespace starfold {
namespace {

constexpr Index few_rows = 16;  // So few get only one start.
constexpr int max_steps = 100;
constexpr double tolerance = 1e-3;  // Stop once a step parts the halves by less than this share.

}  // namespace

Bisector::Bisector(const Rows& points, double magnitude, Index restarts, Job& job)
    : points_(points),
      dims_(column_count(points)),
      stride_(simd::padded<double>(dims_)),
      grain_(grain_for(8 + dims_ / 2)),
      restarts_(restarts),
      scale_(scale_for_squares(magnitude)),
      job_(job),
      plane_(plane_size(dims_)),
      next_plane_(plane_) {}

Bisector::Halves Bisector::split(Id* rows, Index size, Random random) {
    const VectorView<Id> all{rows, size};
    double best = 0;
    if (size > few_rows) {
        // The starts are tried on a sample, which costs about as much as a step on all the rows.
        const Index count = std::min(size, std::clamp<Index>(size / 16, 256, 4096));
        sample_.resize(count);
        for (Index i = 0; i < count; ++i) {
            sample_[i] = rows[(i * size + random.below(size - count + 1, i)) / count];
        }
        for (Index start = 1; start <= restarts_; ++start) {
            const double distance = seed(sample_, random.stream(start)) ? refine(sample_) : 0;
            if (distance > best) best = distance, best_plane_ = plane_;
        }
    }
    if (best > 0) plane_ = best_plane_;
    const double distance = best > 0 || seed(all, random.stream(0)) ? refine(all) : 0;
    if (distance == 0) {  // They are all the same, so any halves will do.
        std::fill(plane_.begin(), plane_.end(), 0);
        return {size / 2, 0};
    }
    moved_.resize(size);
    Index first = 0, second = 0;
    for (Index i = 0; i < size; ++i) {
        rows[first] = moved_[second] = rows[i];
        first += !sides_[i];
        second += sides_[i];
    }
    std::copy_n(moved_.data(), second, rows + first);
    return {first, distance};
}

/// Sets the plane midway between two rows drawn as by k-means++, unless all rows are the same.
bool Bisector::seed(VectorView<Id> rows, Random random) {
    copy_row(points_, rows[random.below(rows.size, 0)], plane_.data());
    weights_.resize(rows.size);
    const auto weigh = [&](auto points) {
        for (Index i = 0; i < rows.size; ++i) {
            weights_[i] = squared_distance(points.row(rows[i]), plane_.data(), dims_, scale_);
        }
    };
    std::visit(weigh, points_);
    std::partial_sum(weights_.begin(), weights_.end(), weights_.begin());
    if (weights_.back() == 0) return false;
    const auto drawn =
        std::upper_bound(weights_.begin(), weights_.end() - 1, random.uniform(1) * weights_.back());

    sums_.assign(2 * stride_ + 1, 0.0);
    copy_row(points_, rows[drawn - weights_.begin()], &sums_[stride_]);
    for (Index axis = 0; axis < dims_; ++axis) sums_[stride_ + axis] -= plane_[axis];
    sums_.back() = 1;
    return plane_between_means(2, plane_.data()) > 0;
}

/// Lloyd's steps. Leaves the sides of the last plane, and returns their distance.
double Bisector::refine(VectorView<Id> rows) {
    std::copy_n(plane_.begin(), dims_, next_plane_.begin());
    double before = 0;
    for (int step = 1;; ++step) {
        assign(rows, step == 1);
        const double distance = plane_between_means(rows.size, next_plane_.data());
        if (distance == 0 && step > 1) {  // Rounding has emptied a side: go back.
            plane_.swap(next_plane_);
            assign(rows, true);
            return before;
        }
        if (distance <= before * (1 + tolerance) || step == max_steps || rows.size == 2) {
            return distance;
        }
        before = distance;
        plane_.swap(next_plane_);
    }
}

/// Sets the sides and their sums. Unless `afresh`, only the rows that change side are added up.
void Bisector::assign(VectorView<Id> rows, bool afresh) {
    sides_.resize(rows.size);
    const auto add = [&](Index begin, Index end, double* sums) {
        const auto from = [&, dims = dims_, stride = stride_, plane = plane_.data(),
                           sides = sides_.data()](auto points) {
            const Index ahead = 1 + 128 / stride;
            Index beyond = 0;
            for (Index i = begin; i < end; ++i) {
                simd::prefetch(points.row(rows[std::min(i + ahead, end - 1)]), dims);
                const auto* const row = points.row(rows[i]);
                const bool side = is_beyond(row, plane, dims);
                const auto add_to = [&](double* total, double share) {
                    simd::for_vectors(row, plane, dims, [=](Index j, auto x, auto point) {
                        simd::store(total + j, simd::load(total + j) + share * (x - point));
                    });
                };
                beyond += side;
                if (!afresh && side == sides[i]) continue;
                add_to(sums + side * stride, 1);
                if (!afresh) add_to(sums + !side * stride, -1);
                sides[i] = side;
            }
            sums[2 * stride] += beyond;
        };
        std::visit(from, points_);
    };
    if (is_large(rows.size)) {
        changes_ = job_.sum(rows.size, grain_, 2 * stride_ + 1, add);
    } else {
        if (rows.size > few_rows) job_.checkpoint();
        changes_.assign(2 * stride_ + 1, 0.0);
        add(0, rows.size, changes_.data());
    }
    for (Index j = 0; j < 2 * stride_ && !afresh; ++j) changes_[j] += sums_[j];
    sums_.swap(changes_);
}

/// Sets a plane's normal and level from the sums, and returns Ward's distance between the sides.
/// If that is zero, the plane is left alone.
double Bisector::plane_between_means(Index size, double* plane) const {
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
