#pragma once

#include "stars/profile.hpp"

namespace starfold::stars {

/// Weighted sums of 1, the offsets and their products.
struct Moments {
    Doubles weight = {}, first[max_dims], second[max_dims][max_dims];

    explicit Moments(int dims) {
        for (int i = 0; i < dims; ++i) std::fill_n(second[i], i + 1, first[i] = Doubles{});
    }

    void add(const Doubles* offsets, int dims, Doubles weights) {
        weight += weights;
        for (int i = 0; i < dims; ++i) {
            const Doubles weighted = weights * offsets[i];
            first[i] += weighted;
            for (int j = 0; j <= i; ++j)
                second[i][j] = simd::fma(weighted, offsets[j], second[i][j]);
        }
    }

    double mean(int i) const { return simd::sum(first[i]) / simd::sum(weight); }
    double covariance(int i, int j) const {
        return simd::sum(second[i][j]) / simd::sum(weight) - mean(i) * mean(j);
    }
};

/// The sums that give a cluster its centre and shape.
class ClusterSums {
public:
    explicit ClusterSums(const Profile& profile) : sky_(profile.sky_dims), motion_(profile.dims) {}

    /// Adds stars that belong with these chances. Under Student's t, the far ones count for less.
    void add(const View& view, Doubles chances) {
        members_ += chances;
        sky_.add(view.offsets, view.sky_dims, chances / (sky_freedom + view.sky2));
        motion_.add(view.offsets, view.dims, chances / (motion_freedom + view.motion2));
    }

    double members() const { return simd::sum(members_); }

    /// No width falls much below `resolution`, or rounded values would pass for clusters.
    void update(Profile& profile, const Axes& resolution) const;

private:
    Doubles members_ = {};
    Moments sky_, motion_;
};

}  // namespace starfold::stars
