#include "stars/verdict.hpp"

#include <cmath>

#include "base/quantile.hpp"

namespace starfold::stars {
namespace {

/// In the cluster's widths. About half of its stars lie within `core` on the sky, and most within
/// `alike` in motion; few lie beyond `unlike`.
constexpr double core = 1.5, alike = 2.5, unlike = 5;
/// The standard errors by which a count must pass its test, at any level.
constexpr double least_errors = 2;

/// A star that lies on the sky around the cluster.
struct Star {
    const double* z;
    double sky, motion;
    bool is_member;
    bool is_in_line;  ///< In front of the cluster, in it or behind it, and not only beside it.
};
struct Stars : std::vector<Star> {
    Array<double> coordinates;  ///< What each star's z points to.
};

/// The stars for which `keep` holds, each as `measure` gives it.
template <class Keep, class Measure>
std::vector<double> values_of(const Stars& stars, const Keep& keep, const Measure& measure) {
    std::vector<double> values;
    for (const Star& star : stars) {
        if (keep(star)) values.push_back(measure(star));
    }
    return values;
}

/// The stars in line with a cluster lie within this on the sky, and those around it within twice.
double radius_of(const Candidate& candidate, const Field& field) {
    return field.widened(candidate.profile, 3, 1.5 * candidate.members.size() + 30);
}

Stars around(const Candidate& candidate, double radius, const Search& search) {
    const Profile& profile = candidate.profile;
    // The members of a cluster half as wide are not this one's field.
    const double colder = profile.log_motion_volume() - profile.motion_dims() * std::log(2);
    const Patch patch = search.field.near(profile, {2 * radius, any_motion});
    Stars stars{{}, Array<double>(patch.coordinates.size())};
    stars.reserve(patch.rows.size());
    double* z = stars.coordinates.data();
    patch.for_stars(profile, [&](Id row, const View& view, int lane, double odds) {
        if (odds <= 1 && search.coldest[row] < colder) return;
        const double sky = std::sqrt(view.sky2[lane]);
        stars.push_back({z, sky, std::sqrt(view.motion2[lane]), odds > 1, sky < radius});
        for (int i = 0; i < view.dims; ++i) *z++ = view.z[i][lane];
    });
    return stars;
}

/// How the cluster compares with the other stars in front of it and behind.
struct Sightline {
    double share;  ///< Of the stars that are members.
    /// How many times as wide or far the others are in motion: on average, and along the least
    /// axis.
    double wider = 1, least_wider = 1;
};

Sightline sightline(const Stars& stars, const Profile& profile) {
    double members = 0, all = 0;
    for (const Star& star : stars)
        all += star.is_in_line, members += star.is_in_line && star.is_member;
    Sightline line{members / all};
    if (all - members < 4) return line;
    line.least_wider = infinity;
    for (int i = profile.sky_dims; i < profile.dims; ++i) {
        auto others = values_of(
            stars, [](const Star& star) { return star.is_in_line && !star.is_member; },
            [&](const Star& star) { return star.z[i]; });
        const double spread = (quantile(others, 0.75) - quantile(others, 0.25)) / 1.349;
        for (double& z : others) z = std::abs(z);
        const double width = std::max({spread, quantile(others, 0.5) / 0.6745, 1.0});
        line.wider *= std::pow(width, 1.0 / profile.motion_dims());
        line.least_wider = std::min(line.least_wider, width);
    }
    return line;
}

/// Stars that share its motion gather in its core, and those that nearly do, don't. Whatever the
/// footprint or the dust does to both cancels in the odds ratio of their counts.
double gathering_on_sky(const Stars& stars, double least_ratio) {
    double counts[2][2] = {{0.5, 0.5}, {0.5, 0.5}};
    for (const Star& star : stars) counts[1][star.sky < core] += star.motion < alike;
    auto motions = values_of(
        stars, [](const Star& star) { return star.motion > unlike; },
        [](const Star& star) { return star.motion; });
    if (motions.empty()) return 0;
    const double wanted = 200 + 5 * (counts[1][0] + counts[1][1]);
    const double farthest = quantile(motions, wanted / motions.size());
    for (const Star& star : stars) {
        counts[0][star.sky < core] += star.motion > unlike && star.motion <= farthest;
    }
    const double log_ratio = std::log(counts[1][1] * counts[0][0] / (counts[1][0] * counts[0][1]));
    const double error =
        std::sqrt(1 / counts[0][0] + 1 / counts[0][1] + 1 / counts[1][0] + 1 / counts[1][1]);
    return (log_ratio - std::log(least_ratio)) / error;
}

/// It has an edge in motion. Around one smooth peak, however sharp, the logarithm of the count in
/// each octave of distance is concave; a cluster within a field makes it sag between the two.
double edge_in_motion(const Stars& stars) {
    constexpr int octaves = 8;
    std::array<double, octaves> counts;
    counts.fill(0.5);
    for (const Star& star : stars) {
        if (star.is_in_line && star.motion >= 1 && star.motion < 1 << octaves) {
            ++counts[std::ilogb(star.motion)];
        }
    }
    double sharpest = 0;
    for (int between = 1; between < 5; ++between) {
        for (int outer = between + 1; outer < octaves; ++outer) {
            const double far = double(between) / outer, near = 1 - far;
            const double sag = near * std::log(counts[0]) + far * std::log(counts[outer]) -
                               std::log(counts[between]);
            const double error = std::sqrt(near * near / counts[0] + far * far / counts[outer] +
                                           1 / counts[between]);
            sharpest = std::max(sharpest, (sag - 0.5) / error);
        }
    }
    return sharpest;
}

/// Its inner quarter is denser on the sky than the half around that, in every direction: which
/// holds for no gradient, ridge or footprint.
bool peaks_on_sky(const Stars& stars) {
    const auto is_alike = [](const Star& star) { return star.motion < alike; };
    auto radii = values_of(stars, is_alike, [](const Star& star) { return star.sky; });
    if (radii.empty()) return false;
    const double inner = quantile(radii, 0.25), outer = quantile(radii, 0.75);
    double inside = 0, sectors[4] = {};
    for (const Star& star : stars) {
        if (!is_alike(star) || star.sky >= outer) continue;
        const double x = star.z[0], y = star.z[1];
        ++(star.sky < inner ? inside : sectors[2 * (x * y > 0) + (std::abs(x) > std::abs(y))]);
    }
    const double areas = outer * outer / (inner * inner) - 1, least = 1.3;
    return inside * areas > least * 4 * *std::max_element(sectors, sectors + 4) &&
           std::log(areas / 2 / least) > 3 * std::sqrt(1.5 / inside);
}

/// Its motions are peaked, as those of a box that was cut out of the field are not. A Gaussian's
/// inner quarter is 1.9 times as dense as the half around that.
bool peaks_in_motion(const Profile& profile, double radius, const Search& search) {
    std::vector<double> squares;
    search.field.near(profile, {2 * radius, profile.farthest_member()})
        .for_stars(profile, [&](Id, const View& view, int lane, double odds) {
            if (!(odds > 1)) return;
            double& sum = squares.emplace_back();
            for (const int axis : search.physics.motions())
                sum += view.z[axis][lane] * view.z[axis][lane];
        });
    return !squares.empty() && quantile(squares, 0.75) > (1 + 2 * 1.4) * quantile(squares, 0.25);
}

/// By how many standard errors it shows what only a cluster does; infinite if that is plain to see.
double distinction(const Candidate& candidate, const Search& search) {
    const double radius = radius_of(candidate, search.field);
    const Heat heat = search.physics.heat(candidate.profile);
    if (heat == Heat::cold && peaks_in_motion(candidate.profile, radius, search)) return infinity;
    const Stars stars = around(candidate, radius, search);
    // The greater its share, the likelier that it is the field and the others are its tails.
    const auto [share, wider, least_wider] = sightline(stars, candidate.profile);
    const double least = (heat == Heat::hot ? 4 : 1) * (2 + 4 * share * share);
    const double gathering = wider > least ? gathering_on_sky(stars, 1.8 + 1.5 * share) : 0;
    if (heat == Heat::hot) return gathering;
    if (candidate.dominates && share > 0.75 && search.field.sky_dims() == 2 && peaks_on_sky(stars))
        return infinity;
    const bool is_narrow = wider >= 1 + 6 * (share - 0.02) && least_wider > 4 * share;
    return std::max(gathering, heat != Heat::quiet && is_narrow ? edge_in_motion(stars) : 0);
}

}  // namespace

std::optional<double> significance_of(const Candidate& candidate, const Search& search) {
    const Calibration& calibration = search.calibration;
    const double errors = distinction(candidate, search);
    if (errors == infinity) return calibration.significance(candidate.evidence);
    // A survey of thousands of fields needs the far tail to be right. There, false clusters are
    // lumps of the field that pass the tests by chance, so those bound the significance. The tests
    // allow a margin, which is worth over half a standard error in simulated fields.
    const double significance = std::min(calibration.significance(candidate.surplus), errors + 0.5);
    if (errors <= least_errors || significance <= calibration.significance(search.needed()))
        return {};
    return significance;
}

bool stands_out_on_sky(const Candidate& candidate, const Search& search) {
    const double radius = radius_of(candidate, search.field);
    return gathering_on_sky(around(candidate, radius, search), 3) > least_errors;
}

}  // namespace starfold::stars
