#include "mixture/pooled_moments.hpp"

#include <cmath>
#include <numeric>

#include "mixture/squares.hpp"

namespace starfold {

PooledMoments::PooledMoments(Shape shape, const double* anchors, double* sums, Job& job)
    : shape_(shape),
      anchors_(anchors),
      sums_(sums),
      job_(job),
      pairs_(triangle(shape.components), 0.0) {}

void PooledMoments::add(Panels& panels, const double* shares) {
    const Index k = shape_.components;
    if (held_.empty()) first_held_ = panels.first;
    for (int i = 0; i < panels.count; ++i) {
        for (Index c = 0; c < k; ++c) held_.push_back(shares[c * panel_rows + i]);
    }
    if (static_cast<Index>(held_.size()) >= Squares::depth * k) add_held(panels);
}

void PooledMoments::add_held(Panels& panels) {
    const Index k = shape_.components, dims = shape_.dims;
    Squares squares(panels, sums_ + shape_.second_at(0), job_);
    for (std::size_t at = 0; at < held_.size(); at += k) {
        const double* const shares = &held_[at];
        const double weight = std::accumulate(shares, shares + k, 0.0);
        if (weight == 0) continue;
        double* __restrict const target = squares.next_row();
        std::fill_n(target, dims, 0.0);
        for (Index c = 0; c < k; ++c) {
            if (shares[c] == 0) continue;
            sums_[shape_.count_at(c)] += shares[c];
            for (Index other = 0; other < c; ++other) {
                pairs_[triangle(c, other)] += shares[c] / weight * shares[other];
            }
            const double part = shares[c] / std::sqrt(weight);
            add_offsets(panels.rows, first_held_ + at / k, anchors_ + c * dims, shares[c],
                        sums_ + shape_.first_at(c),
                        [=](Index j, double offset) { target[j] += part * offset; });
        }
    }
    squares.flush();
    held_.clear();
}

void PooledMoments::finish(Panels& panels) {
    add_held(panels);
    const Index dims = shape_.dims;
    Squares squares(panels, sums_ + shape_.second_at(0), job_);
    for (Index c = 0; c < shape_.components; ++c) {
        for (Index other = 0; other < c; ++other) {
            const double root = std::sqrt(pairs_[triangle(c, other)]);
            if (root == 0) continue;
            double* const target = squares.next_row();
            for (Index j = 0; j < dims; ++j) {
                target[j] = root * (anchors_[c * dims + j] - anchors_[other * dims + j]);
            }
        }
    }
    squares.flush();
}

}  // namespace starfold
