#include "cluster/selection.hpp"

#include <cmath>
#include <numeric>

namespace starfold {
namespace {

using Clusters = std::vector<CondensedTree::Cluster>;
using Marks = std::vector<char>;
constexpr Id root = 0, none = -1;

/// Marks each cluster that has at least the mass of the best choice among its descendants.
Marks massive(const Clusters& clusters, const SelectionOptions& options) {
    const Id count = clusters.size();
    std::vector<Id> first_child(count, none), next_sibling(count, none);
    for (Id i = 1; i < count; ++i) {
        next_sibling[i] = std::exchange(first_child[clusters[i].parent], i);
    }

    Marks marks(count);
    std::vector<double> best(count), parts;
    for (Id i = count - 1; i >= 0; --i) {
        parts.clear();
        Index size_of_children = 0;
        for (Id child = first_child[i]; child != none; child = next_sibling[child]) {
            parts.push_back(best[child]);
            size_of_children += clusters[child].size;
        }
        std::sort(parts.begin(), parts.end());  // So that the row order cannot change the rounding.
        const double below = std::accumulate(parts.begin(), parts.end(), 0.0);
        const double own = clusters[i].death == 0 ? infinity : clusters[i].mass;
        // The root, if chosen, holds only the points that last until it splits.
        const Index size = i == root ? size_of_children : clusters[i].size;
        marks[i] =
            own >= below && (options.max_cluster_size == 0 || size <= options.max_cluster_size);
        best[i] = marks[i] ? own : below;
    }
    marks[root] = marks[root] && options.allow_single_cluster;
    return marks;
}

/// For each cluster, its highest marked ancestor, counting itself, or `none`.
std::vector<Id> highest_marked(const Clusters& clusters, const Marks& marks) {
    std::vector<Id> owners(clusters.size(), none);
    for (std::size_t i = 0; i < clusters.size(); ++i) {
        const Id above = owners[clusters[i].parent];
        owners[i] = above == none && marks[i] ? i : above;
    }
    return owners;
}

/// For each cluster, the selected one that it is part of, or `none`.
std::vector<Id> choose(const Clusters& clusters, const SelectionOptions& options) {
    Marks marks =
        options.method == ClusterSelection::leaf ? leaves(clusters) : massive(clusters, options);
    const std::vector<Id> owners = highest_marked(clusters, marks);
    // A cluster born below epsilon gives way to its nearest ancestor born above it.
    std::vector<Id> heirs(clusters.size());
    for (Id i = 1; i < static_cast<Id>(clusters.size()); ++i) {
        const Id parent = clusters[i].parent;
        heirs[i] = parent == root ? (options.allow_single_cluster ? root : i)
                   : clusters[parent].birth > options.epsilon ? parent
                                                              : heirs[parent];
        if (owners[i] == i && clusters[i].birth < options.epsilon) marks[heirs[i]] = true;
    }
    return highest_marked(clusters, marks);
}

/// The mass as a share of what it would be if every point lasted to the tree's greatest density.
/// A pile of equal points counts as lasting that long, not for ever.
double persistence_of(const CondensedTree::Cluster& cluster, double densest) {
    if (densest == infinity) return 1;
    const double pile = cluster.death == 0 ? cluster.last_size * (1 - densest / cluster.peak) : 0;
    return std::min(1.0, (cluster.mass * densest + pile) / cluster.size);
}

}  // namespace

void check_selection(const SelectionOptions& options) {
    require_at_least("min_cluster_size", options.min_cluster_size, 2);
    require_at_least("cluster_selection_epsilon", options.epsilon, 0);
    require_at_least("max_cluster_size", options.max_cluster_size, 0);
}

HdbscanClusters label_rows(VectorView<Merge> merges, const CondensedTree& tree,
                           std::vector<Choice> choices, Job& job) {
    const Clusters& clusters = tree.clusters;
    const Id count = clusters.size();
    const Index rows = merges.size + 1;
    std::vector<double> densest(count, infinity);  // The least peak in each subtree.
    for (Id i = count - 1; i >= 0; --i) {
        densest[i] = std::min(densest[i], clusters[i].peak);
        densest[clusters[i].parent] = std::min(densest[clusters[i].parent], densest[i]);
    }
    std::stable_sort(choices.begin(), choices.end(), [&](const Choice& a, const Choice& b) {
        return std::pair(a.size, clusters[b.cluster].peak) >
               std::pair(b.size, clusters[a.cluster].peak);
    });

    HdbscanClusters result{
        Array<Index>(rows), Array<double>(rows), Array<double>(rows), {}, {}, {}};
    std::vector<Id> labels(count, none);
    for (const Choice& choice : choices) {
        labels[choice.cluster] = result.persistence.size();
        result.persistence.push_back(persistence_of(clusters[choice.cluster], densest[root]));
        result.outer_distances.push_back(choice.reach);
        result.inner_distances.push_back(clusters[choice.cluster].peak);
    }
    for (Id i = 1; i < count; ++i) {
        if (labels[i] == none) labels[i] = labels[clusters[i].parent];
    }
    job.for_each(rows, light_grain, [&](Index row) {
        const auto [cluster, merge] = tree.exits[row];
        const double distance = merges[merge].height;
        const Id label = labels[cluster];
        const bool is_member = label != none && distance <= result.outer_distances[label];
        result.labels[row] = is_member ? label : none;
        result.probabilities[row] =
            is_member ? relative_density(distance, result.inner_distances[label]) : 0;
        result.outlier_scores[row] = 1 - relative_density(distance, densest[cluster]);
    });
    return result;
}

HdbscanClusters flat_clusters(VectorView<Merge> merges, const SelectionOptions& options, Job& job) {
    const CondensedTree tree = condense(merges, options.min_cluster_size, job);
    const Clusters& clusters = tree.clusters;
    const std::vector<Id> owners = choose(clusters, options);
    const double root_reach = options.epsilon > 0 ? options.epsilon : clusters[root].death;
    const auto in_root = [&](CondensedTree::Exit exit) {
        return merges[exit.merge].height <= root_reach;
    };
    std::vector<Choice> choices;
    if (owners[root] == root &&
        std::any_of(&tree.exits[0], &tree.exits[merges.size + 1], in_root)) {
        choices.push_back({root, clusters[root].size, root_reach});
    }
    for (Id i = 1; i < static_cast<Id>(clusters.size()); ++i) {
        if (owners[i] == i)
            choices.push_back({i, clusters[i].size, std::nextafter(clusters[i].birth, 0.0)});
    }
    return label_rows(merges, tree, std::move(choices), job);
}

HdbscanClusters select_clusters(VectorView<Merge> merges, const SelectionOptions& options,
                                const Execution& execution) {
    Job job(execution);
    check_selection(options);
    check_hierarchy(merges, job);
    return flat_clusters(merges, options, job);
}

}  // namespace starfold
