#include "stars/blends.hpp"

#include <cmath>
#include <map>

#include "stars/verdict.hpp"

namespace starfold::stars {
namespace {

/// For each star of the patch, the seed under whose shape it is likeliest.
std::vector<std::size_t> owners_of(const Patch& stars, const std::vector<Patch>& seeds,
                                   const Field& field) {
    std::vector<std::size_t> owners(stars.rows.size());
    std::vector<double> best(owners.size(), -infinity);
    for (std::size_t i = 0; i < seeds.size(); ++i) {
        const Profile profile = first_profile(field, seeds[i]);
        double peak = std::log(seeds[i].rows.size());
        for (int axis = 0; axis < profile.dims; ++axis)
            peak += std::log(profile.whitening[axis][axis]);
        stars.for_views(profile, [&](Index first, const View& view, Doubles real) {
            const Doubles density =
                peak + simd::log(profile.on_sky(view) * profile.in_motion(view));
            for (int lane = 0; lane < Patch::lanes && real[lane]; ++lane) {
                if (density[lane] > best[first + lane])
                    best[first + lane] = density[lane], owners[first + lane] = i;
            }
        });
    }
    return owners;
}

/// Whether the centres are well over twice their summed widths apart, along the axes from `first`
/// on.
bool are_apart(const Profile& a, const Profile& b, int first) {
    const Axes of_a = a.half_sides({1, 1}), of_b = b.half_sides({1, 1});
    double squares = 0;
    for (int i = first; i < a.dims; ++i)
        squares += std::pow((a.center[i] - b.center[i]) / (of_a[i] + of_b[i]), 2);
    return squares > 5;
}

}  // namespace

std::vector<Candidate> unblend(Candidate cluster, const Array<Index>& peaks,
                               const std::vector<Index>& peak_sizes, const Search& search,
                               Job& job) {
    std::map<Index, std::vector<Id>> inside;
    for (const Id row : cluster.members) {
        if (peaks[row] >= 0) inside[peaks[row]].push_back(row);
    }
    std::vector<Patch> seeds;
    for (auto& [peak, rows] : inside) {
        if (2 * static_cast<Index>(rows.size()) > peak_sizes[peak])
            seeds.push_back(search.field.of(std::move(rows)));
    }
    if (seeds.size() < 2) return {std::move(cluster)};

    const Patch members = search.field.of(cluster.members);
    const std::vector<std::size_t> owners = owners_of(members, seeds, search.field);
    std::vector<Candidate> parts;
    for (std::size_t i = 0; i < seeds.size(); ++i) {
        std::vector<Id> own, others;
        for (std::size_t star = 0; star < owners.size(); ++star)
            (owners[star] == i ? own : others).push_back(members.rows[star]);
        std::sort(others.begin(), others.end());
        const auto part =
            own.empty() ? nullptr : grow(search, search.field.of(std::move(own)), others, job);
        if (!part || static_cast<Index>(part->members.size()) < search.min_size) continue;
        part->significance =
            std::min(cluster.significance, search.calibration.significance(part->evidence));
        parts.push_back(std::move(*part));
    }
    const auto is_its_own = [&](const Candidate& part) {
        const auto is_apart = [&](int first) {
            return std::all_of(parts.begin(), parts.end(), [&](const Candidate& other) {
                return &other == &part || are_apart(part.profile, other.profile, first);
            });
        };
        return is_apart(part.profile.sky_dims) || (is_apart(0) && stands_out_on_sky(part, search));
    };
    if (parts.size() == seeds.size() && std::all_of(parts.begin(), parts.end(), is_its_own))
        return parts;
    return {std::move(cluster)};
}

}  // namespace starfold::stars
