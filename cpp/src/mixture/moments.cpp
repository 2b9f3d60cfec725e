#include "mixture/moments.hpp"

#include <cmath>

#include "linalg/crossed.hpp"

namespace starfold {
namespace {

using simd::Doubles;
constexpr int lanes = simd::lanes<double>;
constexpr int group = 8;  // Vectors of rows whose weighted offsets stay in registers.

/// With more second moments than this, a vector for each would not stay in cache.
constexpr Index most_lane_sums = 600;

/// Rows in a full queue: enough to repay a pass over a component's sums, and few enough for cache.
Index queue_length(Shape shape) { return !shape.matrices() ? 16 : shape.dims < 64 ? 64 : 128; }

/// `sum` plus the products of two groups, in two chains so that they overlap.
Doubles add_products(Doubles sum, const Doubles (&a)[group], const Doubles* b) {
    Doubles other = a[1] * b[1];
    STARFOLD_UNROLLED_FOR (int v = 0; v < group; v += 2) {
        sum = simd::fma(a[v], b[v], sum);
        if (v > 0) other = simd::fma(a[v + 1], b[v + 1], other);
    }
    return sum + other;
}

Doubles total(const Doubles (&a)[group]) {
    return ((a[0] + a[1]) + (a[2] + a[3])) + ((a[4] + a[5]) + (a[6] + a[7]));
}

/// Adds the first `count` lanes, or all if there are fewer.
void add_lanes(double* target, Doubles values, Index count) {
    if (count >= lanes) return simd::store(target, simd::load(target) + values);
    for (int lane = 0; lane < count; ++lane) target[lane] += values[lane];
}

}  // namespace

Moments::Moments(Shape shape, const double* anchors, double* sums, Job& job)
    : shape_(shape),
      anchors_(anchors),
      sums_(sums),
      job_(job),
      lane_sums_(shape.components),
      queues_(shape.components) {}

void Moments::add(Panels& panels, const double* shares) {
    const std::size_t length = queue_length(shape_);
    const int most_queued = shape_.second_size() > most_lane_sums ? panel_rows : panel_rows / 4;
    for (Index c = 0; c < shape_.components; ++c) {
        const double* const own = shares + c * panel_rows;
        const simd::Mask shared = ~simd::mask_of_64<double>(
            [&](int i) { return simd::at_most(simd::load(own + i), Doubles{}); });
        if (simd::count(shared) > (shape_.dims > narrow_dims ? most_queued : 0)) {
            add_panel(panels.plain(), own, c);
            continue;
        }
        simd::for_bits(shared, [&](int i) {
            queues_[c].push_back({panels.first + i, own[i]});
            if (queues_[c].size() == length) add_queue(panels.rows, c);
        });
    }
}

void Moments::add_panel(const double* panel, const double* shares, Index c) {
    const Index dims = shape_.dims;
    const bool matrices = shape_.matrices();
    if (lane_sums_[c].empty()) lane_sums_[c].assign(lane_sum_count(), Doubles{});
    panel_offsets_.resize(dims * group);
    Doubles* __restrict const earlier = panel_offsets_.data();
    const double* const anchor = anchors_ + c * dims;
    for (int i = 0; i < panel_rows; i += group * lanes) {
        Doubles* __restrict sum = lane_sums_[c].data();
        Doubles amounts[group];
        STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v)
            amounts[v] = simd::load(shares + i + v * lanes);
        *sum++ += total(amounts);
        for (Index j = 0; j < dims; ++j) {
            Doubles offsets[group], weighted[group];
            STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v) {
                offsets[v] = simd::load(panel + j * panel_rows + i + v * lanes) - anchor[j];
                weighted[v] = amounts[v] * offsets[v];
            }
            sum[0] += total(weighted);
            sum[1] = add_products(sum[1], weighted, offsets);
            sum += 2;
            if (!matrices) continue;
            STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v) earlier[j * group + v] = offsets[v];
            for (Index t = 0; t < j; ++t, ++sum)
                *sum = add_products(*sum, weighted, earlier + t * group);
        }
    }
}

// Each offset is scaled by the root of its share, so that the second moments are a plain a'a.
void Moments::add_queue(const Rows& rows, Index c) {
    const Index dims = shape_.dims, stride = crossed_stride(dims), depth = queues_[c].size();
    if (static_cast<Index>(queue_offsets_.size()) < depth * stride)
        queue_offsets_.resize(depth * stride, 0.0);
    double* const offsets = queue_offsets_.data();
    const double* const anchor = anchors_ + c * dims;
    double roots[128], count = 0;
    const auto gather = [&](auto view) {
        for (Index t = 0; t < depth; ++t) {
            const auto* const point = view.row(queues_[c][t].row);
            const double share = queues_[c][t].amount, root = roots[t] = std::sqrt(share);
            count += share;
            for (Index next = 0; next < dims; next += lanes) {
                const Index j = std::min(next, dims - lanes);  // The last vector may overlap.
                simd::store(offsets + t * stride + j,
                            (simd::load_widened(point + j) - simd::load(anchor + j)) * root);
            }
        }
    };
    std::visit(gather, rows);
    queues_[c].clear();

    sums_[shape_.count_at(c)] += count;
    double *const first = sums_ + shape_.first_at(c), *const second = sums_ + shape_.second_at(c);
    const bool matrices = shape_.matrices();
    for (Index j = 0; j < dims; j += lanes) {
        Doubles sum{}, squares{};
        for (Index t = 0; t < depth; ++t) {
            const Doubles offset = simd::load(offsets + t * stride + j);
            sum = simd::fma(offset, simd::broadcast(roots[t]), sum);
            squares = simd::fma(offset, offset, squares);
        }
        add_lanes(first + j, sum, dims - j);
        if (!matrices) add_lanes(second + j, squares, dims - j);
    }
    if (!matrices) return;
    for_crossed({offsets, stride}, dims, {offsets, stride}, dims, depth, Part::lower,
                [&](Index i, Index j, Doubles products) {
                    add_lanes(second + triangle(i, j), products, i + 1 - j);
                });
    if (dims > 100) job_.checkpoint();
}

void Moments::finish(const Rows& rows) {
    for (Index c = 0; c < shape_.components; ++c) {
        if (!queues_[c].empty()) add_queue(rows, c);
        if (lane_sums_[c].empty()) continue;
        const Doubles* next = lane_sums_[c].data();
        sums_[shape_.count_at(c)] += simd::sum(*next++);
        for (Index j = 0; j < shape_.dims; ++j) {
            sums_[shape_.first_at(c) + j] += simd::sum(*next++);
            sums_[shape_.square_at(c, j)] += simd::sum(*next++);
            for (Index t = 0; shape_.matrices() && t < j; ++t) {
                sums_[shape_.second_at(c) + triangle(j, t)] += simd::sum(*next++);
            }
        }
    }
}

}  // namespace starfold
