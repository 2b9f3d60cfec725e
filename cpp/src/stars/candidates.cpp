#include "stars/candidates.hpp"

#include <map>
#include <unordered_map>

#include "base/serial_job.hpp"
#include "cluster/condense.hpp"

namespace starfold::stars {
namespace {

constexpr Index smallest_seed = 6;

/// The rows that are left in each leaf when it vanishes. If it stands well apart, all of its rows
/// too, as its densest may be a thin slice of it.
Seeds seeds_of_size(VectorView<Merge> merges, Index size, Job& job) {
    const CondensedTree tree = condense(merges, size, job);
    std::vector<char> is_leaf = leaves(tree.clusters);
    is_leaf[0] = is_leaf.size() == 1;
    Seeds found(2 * is_leaf.size());
    for (Id row = 0; row <= merges.size; ++row) {
        const auto [number, merge] = tree.exits[row];
        if (!is_leaf[number]) continue;
        const CondensedTree::Cluster& leaf = tree.clusters[number];
        if (merges[merge].height <= leaf.death) found[2 * number].push_back(row);
        const bool is_apart = leaf.birth > 1.5 * leaf.death && leaf.size > 1.2 * leaf.last_size;
        if (is_apart && 2 * Index{leaf.size} < merges.size) found[2 * number + 1].push_back(row);
    }
    return found;
}

/// Whether `whole` is the same cluster as `part`, but better fitted. Bright stars have a far
/// narrower motion than faint ones, but the same profile on the sky. A dominant candidate ignores
/// the field that the other has been seen against.
bool completes(const Candidate& whole, const Candidate& part) {
    const Profile &wide = whole.profile, &narrow = part.profile;
    const bool is_near_in_motion =
        wide.log_motion_volume() - narrow.log_motion_volume() < wide.motion_dims();
    bool is_alike_on_sky = wide.sky_dims > 0;
    for (int i = 0; i < wide.sky_dims; ++i)
        is_alike_on_sky &= narrow.whitening[i][i] < 1.5 * wide.whitening[i][i];
    return !whole.dominates && whole.evidence > part.evidence &&
           (is_near_in_motion || is_alike_on_sky);
}

}  // namespace

Seeds seeds_of(VectorView<Merge> merges, Job& job) {
    std::vector<Index> sizes{std::max<Index>(merges.size / 2 + 1, 2)};
    for (Index size = smallest_seed; size < sizes[0]; size *= 3)
        sizes.insert(sizes.begin() + 1, size);
    std::vector<Seeds> by_size(sizes.size());
    job.run(sizes.size(),
            [&](Index i) { by_size[i] = seeds_of_size(merges, sizes[i], SerialJob(job)); });
    Seeds seeds;
    for (Seeds& found : by_size) {
        for (std::vector<Id>& rows : found) {
            if (!rows.empty()) seeds.push_back(std::move(rows));
        }
    }
    return seeds;
}

std::vector<Candidate> without_repeats(std::vector<Candidate> candidates) {
    std::sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
        return std::pair(a.members.size(), a.evidence) < std::pair(b.members.size(), b.evidence);
    });
    std::map<std::size_t, Candidate> kept;
    std::unordered_multimap<Id, std::size_t> claims;
    for (std::size_t i = 0; i < candidates.size(); ++i) {
        std::map<std::size_t, std::size_t> shared;
        for (const Id row : candidates[i].members) {
            for (auto [claim, end] = claims.equal_range(row); claim != end; ++claim)
                ++shared[claim->second];
        }
        std::vector<std::size_t> parts;
        for (const auto [other, stars] : shared) {
            if (kept.count(other) && 2 * stars > kept.at(other).members.size())
                parts.push_back(other);
        }
        if (parts.size() > 1 || (parts.size() && !completes(candidates[i], kept.at(parts[0]))))
            continue;
        if (parts.size()) kept.erase(parts[0]);
        for (const Id row : candidates[i].members) claims.emplace(row, i);
        kept.emplace(i, std::move(candidates[i]));
    }
    candidates.clear();
    for (auto& entry : kept) candidates.push_back(std::move(entry.second));
    return candidates;
}

}  // namespace starfold::stars
