#include "stars/profile.hpp"

#include <cmath>

#include "base/check.hpp"

namespace starfold::stars {
namespace {

/// Calls visit on each number of a profile, in the order in which they are saved.
template <class P, class Visit>
void for_numbers(P& profile, const Visit& visit) {
    for (int i = 0; i < profile.dims; ++i) visit(profile.center[i]);
    for (int i = 0; i < profile.dims; ++i) {
        for (int j = 0; j <= i; ++j) visit(profile.whitening[i][j]);
    }
    for (int i = profile.sky_dims; i < profile.dims; ++i) {
        visit(profile.slope[i]);
        visit(profile.bend[i]);
    }
    visit(profile.level);
    visit(profile.flat);
}

}  // namespace

double Profile::log_motion_volume() const {
    double sum = 0;
    for (int i = sky_dims; i < dims; ++i) sum -= std::log(whitening[i][i]);
    return sum;
}

double Profile::farthest_member() const {
    const double base = std::pow(flat, -2.0 / (motion_freedom + motion_dims()));
    return std::fmin(std::sqrt(motion_freedom * base), any_motion);
}

Axes Profile::half_sides(Reach reach) const {
    // x = L z, for L the whitening's inverse, so each part of z moves x by at most its length times
    // that of its part of L's row.
    std::array<Axes, max_dims> inverse{};
    Axes sides{};
    for (int i = 0; i < dims; ++i) {
        double squares[2] = {};
        for (int j = 0; j <= i; ++j) {
            double sum = i == j;
            for (int k = j; k < i; ++k) sum -= whitening[i][k] * inverse[k][j];
            inverse[i][j] = sum / whitening[i][i];
            squares[j >= sky_dims] += inverse[i][j] * inverse[i][j];
        }
        sides[i] = reach.sky * std::sqrt(squares[0]);
        if (i >= sky_dims) sides[i] += reach.motion * std::sqrt(squares[1]);
    }
    return sides;
}

void Profile::write(Array<double>& values) const {
    for_numbers(*this, [&](double number) { values.push_back(number); });
}

std::vector<Profile> Profile::read(VectorView<double> values, int sky_dims, int dims) {
    std::vector<Profile> profiles;
    for (Index next = 0; next < values.size;) {
        for_numbers(profiles.emplace_back(Profile{sky_dims, dims}), [&](double& number) {
            require(next < values.size && std::isfinite(values[next]),
                    "the profiles are not those of clusters in these columns");
            number = values[next++];
        });
    }
    return profiles;
}

}  // namespace starfold::stars
