#include "stars/growth.hpp"

#include "stars/cluster_sums.hpp"
#include "stars/field_sums.hpp"

namespace starfold::stars {
namespace {

/// The field's window, in the cluster's widths.
constexpr double least_window = 3, most_window = 16;
/// Real fields are lumpy, so only density above this many times the smooth field is evidence.
constexpr double lumpiness = 1.5;
/// The field's own peak has many stars, with less evidence than this in each, for each axis of
/// motion.
constexpr double least_an_axis = 0.18;
constexpr int steps_per_round = 4, most_rounds = 12;
/// The most that the window widens in a step, and so in a round.
constexpr double step_growth = 1.15, most_growth = 1.75;

/// A window as wide as the field itself would smooth its peak away, and the cluster would grow
/// into that. The limit follows the median motion of the stars in line, but is at most `most`.
double widest_window(const Profile& profile, const Field& field, double members, double most) {
    constexpr double share = 2.5;
    const Doubles far = simd::broadcast(std::pow(share * most + 1e-9, 2));
    std::vector<double> squares;
    Doubles others{};
    field.in_line_with(profile, 2, 3 * members + 30)
        .for_views(profile, [&](Index, const View& view, Doubles real) {
            const Doubles in_field = profile.odds(view) < 1 ? real : Doubles{};
            others += in_field;
            simd::for_bits(simd::at_most(view.motion2, far) & ~simd::at_most(in_field, Doubles{}),
                           [&](int lane) { squares.push_back(view.motion2[lane]); });
        });
    const std::size_t middle = simd::sum(others) / 2;
    if (middle >= squares.size()) return most;
    std::nth_element(squares.begin(), squares.begin() + middle, squares.end());
    return std::clamp(std::sqrt(squares[middle]) / share, least_window, most);
}

struct Fit {
    Profile profile;
    double window, members;

    /// One step of expectation and maximisation. Returns whether a cluster is left.
    bool improve(const Patch& patch, const Axes& resolution, double widest) {
        ClusterSums cluster(profile);
        FieldSums field(window);
        Doubles members_here{};
        patch.for_views(profile, [&](Index, const View& view, Doubles real) {
            const Doubles on_sky = profile.on_sky(view);
            const Doubles in_field = real / (1 + profile.odds(view, on_sky));
            cluster.add(view, real - in_field);
            field.add(view, in_field, on_sky);
            members_here += (real - in_field) * on_sky;
        });
        members = cluster.members();
        if (!(members > 1)) return false;
        const double before = profile.log_motion_volume();
        cluster.update(profile, resolution);
        field.update(profile, members, std::exp(profile.log_motion_volume() - before));
        // The cluster's own tail would pass for the field, so the window widens until it holds
        // more field stars than there are members.
        const double shortfall = (simd::sum(members_here) + 3) / (field.here() + 1);
        window = std::clamp(window * std::min(step_growth, std::pow(shortfall, 0.15)), least_window,
                            widest);
        return true;
    }

    /// Poisson's likelihood ratio against a field that is fitted to the members too. The stars are
    /// the sample for its integral: where the density is q times that field's, each adds
    /// ln q - 1 + 1 / q.
    double evidence(const Patch& patch) const {
        FieldSums rest(window), all(window);
        patch.for_views(profile, [&](Index, const View& view, Doubles real) {
            const Doubles on_sky = profile.on_sky(view);
            rest.add(view, real / (1 + profile.odds(view, on_sky)), on_sky);
            all.add(view, real, on_sky);
        });
        all.spread_as(rest);
        Profile without = profile;
        all.update(without, members);

        Doubles sum{};
        patch.for_views(profile, [&](Index, const View& view, Doubles real) {
            const Doubles density =
                profile.on_sky(view) * profile.in_motion(view) + profile.field(view);
            const Doubles q =
                simd::max(density / (lumpiness * without.field(view)), simd::broadcast(1.0));
            sum += real * (simd::log(q) - 1 + 1 / q);
        });
        return simd::sum(sum);
    }
};

}  // namespace

Profile first_profile(const Field& field, const Patch& seed) {
    Profile profile{field.sky_dims(), field.dims()};
    for (int i = 0; i < profile.dims; ++i) profile.center[i] = seed.coordinates[i * seed.stride()];
    ClusterSums cluster(profile);
    seed.for_views(profile,
                   [&](Index, const View& view, Doubles real) { cluster.add(view, real); });
    cluster.update(profile, field.resolution());
    // A seed is only the densest part of its cluster.
    for (Axes& row : profile.whitening) {
        for (double& value : row) value /= 1.5;
    }
    profile.level = std::log(0.02);
    return profile;
}

std::unique_ptr<Candidate> grow(const Search& search, const Patch& seed,
                                const std::vector<Id>& ignored, Job& job) {
    const Field& field = search.field;
    const double needed = search.needed();
    const double least_a_star = least_an_axis * std::min(field.dims() - field.sky_dims(), 3);
    const auto is_ignored = [&](Id row) {
        return std::binary_search(ignored.begin(), ignored.end(), row);
    };
    const bool dominates = 2 * static_cast<Index>(seed.rows.size()) >= field.size();
    Fit fit{first_profile(field, seed), dominates ? most_window : least_window,
            static_cast<double>(seed.rows.size())};
    double evidence = 0;
    for (int round = 0; round < most_rounds; ++round) {
        // Most seeds are noise, so look far only once there is promise.
        const double sky = evidence < 0.6 * needed ? 5 : member_reach.sky, before = fit.members;
        const double most = std::min(most_window, most_growth * fit.window);
        const double widest =
            dominates ? most : widest_window(fit.profile, field, fit.members, most);
        Patch patch = field.near(fit.profile, {sky, 2.5 * std::min(widest, 1.5 * fit.window)});
        if (!ignored.empty()) {
            std::vector<Id> rows;
            std::remove_copy_if(patch.rows.begin(), patch.rows.end(), back_inserter(rows),
                                is_ignored);
            patch = field.of(std::move(rows));
        }
        for (int step = 0; step < steps_per_round; ++step) {
            job.checkpoint();
            if (!fit.improve(patch, field.resolution(), widest)) return {};
        }
        if (search.physics.is_too_wide(fit.profile)) return {};
        evidence = fit.evidence(patch);
        if (!(evidence >= needed * std::min(0.2 * (round + 1), 0.8))) return {};
        if (round >= 1 && fit.members > 100 && evidence < 0.7 * least_a_star * fit.members)
            return {};
        if (round >= 2 && std::abs(fit.members - before) < 0.01 * fit.members) break;
    }
    const double surplus = evidence - least_a_star * fit.members;
    if (evidence < needed || surplus < 0) return {};
    Candidate candidate{fit.profile, evidence, surplus, dominates, {}};
    field.for_members(fit.profile, [&](Id row, double) {
        if (!is_ignored(row)) candidate.members.push_back(row);
    });
    return std::make_unique<Candidate>(std::move(candidate));
}

}  // namespace starfold::stars
