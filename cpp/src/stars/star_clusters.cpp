#include "base/instantiate.hpp"
#include "cluster/calibration.hpp"
#include "stars/blends.hpp"
#include "stars/candidates.hpp"
#include "stars/verdict.hpp"

namespace starfold {
namespace stars {
namespace {

/// More columns give a profile more ways to fit noise.
Calibration calibration_of(const Field& field) {
    return {3 * std::pow(std::max(field.dims(), 4) / 5.0, 1.5),
            4.3 + 0.6 * std::log(std::max(field.size() / 500.0, 0.2))};
}

std::vector<Candidate> find_clusters(Search& search, VectorView<Merge> merges, Job& job) {
    const auto seeds = seeds_of(merges, job);
    job.stage("Growing clusters");
    std::vector<std::unique_ptr<Candidate>> grown(seeds.size());
    job.run(seeds.size(),
            [&](Index i) { grown[i] = grow(search, search.field.of(seeds[i]), {}, job); });

    Array<double>& coldest = search.coldest = job.filled(search.field.size(), infinity);
    for (const auto& candidate : grown) {
        if (!candidate) continue;
        const double volume = candidate->profile.log_motion_volume();
        for (const Id row : candidate->members) coldest[row] = std::min(coldest[row], volume);
    }
    job.stage("Testing clusters");
    job.run(grown.size(), [&](Index i) {
        if (!grown[i]) return;
        const Index size = grown[i]->members.size();
        const auto found =
            size < search.min_size ? std::nullopt : significance_of(*grown[i], search);
        if (!found) return grown[i].reset();
        grown[i]->significance = *found;
    });
    std::vector<Candidate> clusters;
    for (auto& candidate : grown) {
        if (candidate) clusters.push_back(std::move(*candidate));
    }
    return without_repeats(std::move(clusters));
}

std::vector<Candidate> unblended(std::vector<Candidate> clusters, const HdbscanClusters& peaks,
                                 const Search& search, Job& job) {
    std::vector<Index> sizes(peaks.persistence.size());
    for (const Index peak : peaks.labels) {
        if (peak >= 0) ++sizes[peak];
    }
    std::vector<std::vector<Candidate>> parts(clusters.size());
    job.run(clusters.size(), [&](Index i) {
        parts[i] = unblend(std::move(clusters[i]), peaks.labels, sizes, search, job);
    });
    clusters.clear();
    for (auto& part : parts) std::move(part.begin(), part.end(), std::back_inserter(clusters));
    return clusters;
}

Membership membership(const std::vector<Profile>& profiles, const Field& field, Job& job) {
    std::vector<std::vector<std::pair<Id, double>>> claims(profiles.size());
    job.run(profiles.size(), [&](Index i) {
        field.for_members(profiles[i],
                          [&](Id row, double odds) { claims[i].emplace_back(row, odds); });
    });
    Membership result{job.filled<Index>(field.size(), -1), job.filled(field.size(), 0.0)};
    Array<double> totals = job.filled(field.size(), 1.0);
    for (std::size_t i = 0; i < claims.size(); ++i) {
        for (const auto& [row, odds] : claims[i]) {
            totals[row] += odds;
            if (odds > result.probabilities[row])
                result.probabilities[row] = odds, result.labels[row] = i;
        }
    }
    job.for_each(field.size(), light_grain,
                 [&](Id row) { result.probabilities[row] /= totals[row]; });
    return result;
}

/// Clusters that overlap share out their stars, which may change their order or leave one too
/// small.
Membership settle(std::vector<Candidate>& clusters, const Field& field, Index min_size, Job& job) {
    const auto is_larger = [](const Candidate& a, const Candidate& b) {
        return a.members.size() > b.members.size();
    };
    for (;;) {
        std::stable_sort(clusters.begin(), clusters.end(), is_larger);
        std::vector<Profile> profiles;
        for (Candidate& cluster : clusters)
            profiles.push_back(cluster.profile), cluster.members.clear();
        Membership result = membership(profiles, field, job);
        for (Id row = 0; row < field.size(); ++row) {
            if (result.labels[row] >= 0) clusters[result.labels[row]].members.push_back(row);
        }
        if (!std::is_sorted(clusters.begin(), clusters.end(), is_larger)) continue;
        if (clusters.empty() || static_cast<Index>(clusters.back().members.size()) >= min_size)
            return result;
        clusters.pop_back();
    }
}

}  // namespace
}  // namespace stars

template <class T>
StarClusters star_clusters(MatrixView<T> points, VectorView<Index> positions,
                           const DensityHierarchy& hierarchy, const SignificanceOptions& options,
                           const Astrometry& astrometry, const Execution& execution) {
    Job job(execution);
    const stars::Field field(points, positions, job);
    require_size("single_linkage_tree", hierarchy.single_linkage_tree.size, points.rows - 1);
    // This also checks the hierarchy and the options.
    const HdbscanClusters peaks = significant_clusters(
        hierarchy, points.cols, {options.min_cluster_size, options.level, true}, execution);
    stars::Search search{field,
                         {astrometry, field.columns()},
                         stars::calibration_of(field),
                         options.level,
                         options.min_cluster_size};
    auto clusters = stars::unblended(
        stars::find_clusters(search, hierarchy.single_linkage_tree, job), peaks, search, job);
    StarClusters result{stars::settle(clusters, field, options.min_cluster_size, job), {}, {}};
    for (const stars::Candidate& cluster : clusters) {
        cluster.profile.write(result.profiles);
        result.significance.push_back(cluster.significance);
    }
    return result;
}

template <class T>
Membership star_clusters_predict(VectorView<double> profiles, VectorView<Index> positions,
                                 MatrixView<T> queries, const Execution& execution) {
    Job job(execution);
    const stars::Field field(queries, positions, job);
    return stars::membership(stars::Profile::read(profiles, field.sky_dims(), field.dims()), field,
                             job);
}

#define INSTANTIATE(T)                                                                             \
    template StarClusters star_clusters(MatrixView<T>, VectorView<Index>, const DensityHierarchy&, \
                                        const SignificanceOptions&, const Astrometry&,             \
                                        const Execution&);                                         \
    template Membership star_clusters_predict(VectorView<double>, VectorView<Index>,               \
                                              MatrixView<T>, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
