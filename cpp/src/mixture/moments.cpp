#include "mixture/moments.hpp"

#include <cmath>

#include "mixture/squares.hpp"

namespace starfold {
namespace {

using simd::Doubles;
constexpr int group = 8;  // Vectors of rows whose weighted offsets stay in registers.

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

}  // namespace

Moments::Moments(Shape shape, const double* anchors, double* sums, Job& job)
    : shape_(shape),
      anchors_(anchors),
      sums_(sums),
      job_(job),
      lane_sums_(shape.components),
      queues_(shape.components) {}

void Moments::add(Panels& panels, const double* shares) {
    const int most_alone = shape_.dims <= narrow_dims ? 0
                           : fits_lanes(shape_)       ? panel_rows / 4
                                                      : panel_rows;
    for (Index c = 0; c < shape_.components; ++c) {
        const double* const own = shares + c * panel_rows;
        const simd::Mask shared = ~simd::mask_of_64<double>(
            [&](int i) { return simd::at_most(simd::load(own + i), Doubles{}); });
        if (simd::count(shared) > most_alone) {
            add_panel(panels, own, c);
            continue;
        }
        simd::for_bits(shared, [&](int i) {
            sums_[shape_.count_at(c)] += own[i];
            if (!shape_.matrices()) return add_row(panels, {panels.first + i, own[i]}, c);
            queues_[c].push_back({panels.first + i, own[i]});
            if (queues_[c].size() == Squares::depth) add_queue(panels, c);
        });
    }
}

void Moments::add_panel(Panels& panels, const double* shares, Index c) {
    const double* const panel = panels.plain();
    const Index dims = shape_.dims;
    const bool matrices = shape_.matrices();
    if (lane_sums_[c].empty()) lane_sums_[c].assign(lane_sum_count(), Doubles{});
    offsets_.resize(dims * group);
    Doubles* __restrict const earlier = offsets_.data();
    const double* const anchor = anchors_ + c * dims;
    for (int i = 0; i < panel_rows; i += group * double_lanes) {
        Doubles* __restrict sum = lane_sums_[c].data();
        Doubles amounts[group];
        STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v)
            amounts[v] = simd::load(shares + i + v * double_lanes);
        *sum++ += total(amounts);
        for (Index j = 0; j < dims; ++j) {
            Doubles offsets[group], weighted[group];
            STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v) {
                offsets[v] = simd::load(panel + j * panel_rows + i + v * double_lanes) - anchor[j];
                weighted[v] = amounts[v] * offsets[v];
            }
            sum[0] += total(weighted);
            sum[1] = add_products(sum[1], weighted, offsets);
            sum += 2;
            if (!matrices) continue;
            STARFOLD_UNROLLED_FOR (int v = 0; v < group; ++v) earlier[j * group + v] = offsets[v];
            for (Index t = 0; t < j; ++t, ++sum) {
                *sum = add_products(*sum, weighted, earlier + t * group);
            }
        }
    }
}

void Moments::add_row(Panels& panels, Share share, Index c) {
    double* __restrict const second = sums_ + shape_.second_at(c);
    add_offsets(panels.rows, share.row, anchors_ + c * shape_.dims, share.amount,
                sums_ + shape_.first_at(c),
                [=](Index j, double offset) { second[j] += share.amount * offset * offset; });
}

void Moments::add_queue(Panels& panels, Index c) {
    Squares squares(panels, sums_ + shape_.second_at(c), job_);
    for (const Share share : queues_[c]) {
        double* __restrict const target = squares.next_row();
        const double root = std::sqrt(share.amount);
        add_offsets(panels.rows, share.row, anchors_ + c * shape_.dims, share.amount,
                    sums_ + shape_.first_at(c),
                    [=](Index j, double offset) { target[j] = root * offset; });
    }
    squares.flush();
    queues_[c].clear();
}

void Moments::finish(Panels& panels) {
    for (Index c = 0; c < shape_.components; ++c) {
        if (!queues_[c].empty()) add_queue(panels, c);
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
