// A star cluster and the field around it, as the odds that a star belongs.
#pragma once

#include "base/exp_log.hpp"
#include "starfold/views.hpp"

namespace starfold::stars {

using simd::Doubles;

inline constexpr int max_dims = 16;
using Axes = std::array<double, max_dims>;

/// Degrees of freedom of the two Student's t. Two, on the sky, is Plummer's profile. Motions have
/// heavy tails because faint stars have larger errors.
inline constexpr int sky_freedom = 2, motion_freedom = 3;

/// A distance from a cluster's centre, in its own widths, on the sky and in motion.
struct Reach {
    double sky, motion;
};

/// A reach that takes in the whole line of sight.
inline constexpr double any_motion = 1e150;

/// No star beyond this belongs: it holds 99% of each profile.
inline constexpr Reach member_reach{14, 12};

/// A vector of stars as a cluster sees them.
struct View {
    View(int of_sky, int in_all) : sky_dims(of_sky), dims(in_all) {}

    int sky_dims, dims;
    Doubles offsets[max_dims];  ///< From its centre.
    Doubles z[max_dims];        ///< In its widths, with the motion's trend across the sky removed.
    Doubles sky2, motion2;      ///< The squared lengths of z's two parts.
};

/// Calls body(view) with room for these axes. Nearly all catalogues have two of the sky and three
/// of motion, and there the counts are constants, so that loops unroll and sums stay in registers.
template <class Body>
[[gnu::flatten]] void with_view(int sky_dims, int dims, const Body& body) {
    if (sky_dims == 2 && dims == 5) {
        View usual(2, 5);
        return body(usual);
    }
    View any(sky_dims, dims);
    body(any);
}

/// base^(-twice / 2).
inline Doubles falling_power(Doubles base, int twice) {
    const Doubles inverse = 1 / base;
    Doubles power = twice % 2 ? simd::sqrt(inverse) : simd::broadcast(1.0);
    for (int i = 0; i < twice / 2; ++i) power *= inverse;
    return power;
}

/// The first `sky_dims` axes are position, and the rest motion.
struct Profile {
    int sky_dims, dims;
    Axes center = {};
    /// Lower triangular: z = whitening (x - center).
    std::array<Axes, max_dims> whitening = {};
    /// The field's density over the cluster's peak is flat + exp(level + sum of (slope + bend z) z)
    /// over the axes of motion.
    Axes slope = {}, bend = {};
    double level = 0, flat = 0;

    int motion_dims() const { return dims - sky_dims; }

    /// Sees the stars whose first coordinates are at `first`, with the next ones `stride` on.
    void see(const double* first, Index stride, View& view) const {
        view.sky2 = view.motion2 = Doubles{};
        for (int i = 0; i < view.dims; ++i) {
            view.offsets[i] = simd::load(first + i * stride) - center[i];
            Doubles z{};
            for (int j = 0; j <= i; ++j) {
                z = simd::fma(view.offsets[j], simd::broadcast(whitening[i][j]), z);
            }
            view.z[i] = z;
            if (i < view.sky_dims)
                view.sky2 += z * z;
            else
                view.motion2 += z * z;
        }
    }

    /// The profile on the sky, from 1 at the centre.
    Doubles on_sky(const View& view) const {
        return falling_power(1 + view.sky2 * (1.0 / sky_freedom), sky_freedom + view.sky_dims);
    }

    Doubles in_motion(const View& view) const {
        return falling_power(1 + view.motion2 * (1.0 / motion_freedom),
                             motion_freedom + view.dims - view.sky_dims);
    }

    Doubles field(const View& view) const {
        Doubles exponent = simd::broadcast(level);
        for (int i = view.sky_dims; i < view.dims; ++i)
            exponent += (slope[i] + bend[i] * view.z[i]) * view.z[i];
        return flat + simd::exp(simd::min(exponent, simd::broadcast(700.0)));
    }

    Doubles odds(const View& view, Doubles sky_profile) const {
        return sky_profile * in_motion(view) / field(view);
    }

    Doubles odds(const View& view) const { return odds(view, on_sky(view)); }

    /// The logarithm of its volume in motion.
    double log_motion_volume() const;

    /// The motion beyond which it falls below the field's flat part, so that no star belongs.
    double farthest_member() const;

    /// Half the sides of the box that holds all within `reach`.
    Axes half_sides(Reach reach) const;

    /// As plain numbers, and back.
    void write(Array<double>& values) const;
    static std::vector<Profile> read(VectorView<double> values, int sky_dims, int dims);
};

}  // namespace starfold::stars
