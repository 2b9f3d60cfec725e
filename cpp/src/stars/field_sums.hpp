// The local field needs no model of the footprint. Let K be the cluster's profile on the sky, and A
// its integral over whatever sky was observed. The cluster's density is n K / A, and the field's is
// the sum of K over field stars, divided by A too. So A cancels in the odds.
#pragma once

#include <cmath>

#include "stars/profile.hpp"

namespace starfold::stars {

/// The sums that give the field its density at a cluster, and its shape in motion: a Gaussian,
/// fitted under a Gaussian window (Hjort and Jones 1996).
class FieldSums {
public:
    /// The window's standard deviation is in the cluster's widths.
    explicit FieldSums(double window) : window2_(window * window) {}

    /// Adds stars that are in the field with these chances.
    void add(const View& view, Doubles chances, Doubles on_sky) {
        const Doubles weights = chances * simd::exp(view.motion2 * (-0.5 / window2_));
        in_window_ += weights;
        stars_ += chances;
        under_profile_ += chances * on_sky;
        for (int i = view.sky_dims; i < view.dims; ++i) {
            first_[i] += weights * view.z[i];
            second_[i] += weights * view.z[i] * view.z[i];
        }
    }

    /// Spreads its stars over the sky as the other's are.
    void spread_as(const FieldSums& other) {
        stars_ = other.stars_, under_profile_ = other.under_profile_;
    }

    /// The sum of K times the window. The mean K is that of all motions, as the cluster's own tail
    /// would raise that of the nearest.
    double here() const {
        return simd::sum(in_window_) * (simd::sum(under_profile_) + 0.1) / (simd::sum(stars_) + 1);
    }

    /// `growth` is how many times the cluster's volume in motion has grown since the sums.
    void update(Profile& profile, double members, double growth = 1) const {
        const double dims = profile.motion_dims(), count = simd::sum(in_window_) + flat_pull;
        // The peaks of the window and of Student's t, each as a density, have this ratio.
        const double peaks = std::tgamma(motion_freedom / 2.0) /
                             std::tgamma((motion_freedom + dims) / 2) *
                             std::pow(motion_freedom / (2 * window2_), dims / 2);
        // One star is added, since none seen does not mean that none are there.
        const double density = peaks * (here() * growth + 1) / members;
        profile.flat = flat_share * density;
        profile.level = std::log((1 - flat_share) * density);
        for (int i = profile.sky_dims; i < profile.dims; ++i) {
            const double mean = simd::sum(first_[i]) / count;
            const double spread =
                (simd::sum(second_[i]) + flat_pull * window2_) / count - mean * mean;
            // A field that dipped under the cluster, or was as narrow, would be its own doing.
            const double variance = std::clamp(spread, window2_ / 2, window2_);
            profile.bend[i] = (1 / window2_ - 1 / variance) / 2;
            profile.slope[i] = mean / variance;
            profile.level += (std::log(window2_ / variance) - mean * mean / variance) / 2;
        }
    }

private:
    /// Beside a steep edge the Gaussian plunges, so a share of the field is kept flat. The pull
    /// towards flatness is in stars.
    static constexpr double flat_share = 0.2, flat_pull = 5;

    double window2_;
    Doubles in_window_ = {}, stars_ = {}, under_profile_ = {};
    Doubles first_[max_dims] = {}, second_[max_dims] = {};
};

}  // namespace starfold::stars
