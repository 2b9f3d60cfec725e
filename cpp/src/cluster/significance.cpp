// A peak is significant if it holds too many rows for the density at its edge. A row stands for a
// volume that goes as its core distance to the power of the dimension, so the count that the
// edge's density would put there is the sum of (core distance / edge distance) to that power.
#include "base/quantile.hpp"
#include "cluster/calibration.hpp"
#include "cluster/selection.hpp"

namespace starfold {
namespace {

class PeakTest {
public:
    PeakTest(const DensityHierarchy& hierarchy, double dimension)
        : dimension_(dimension), cores_(hierarchy.core_distances) {
        const VectorView<Merge> merges = hierarchy.single_linkage_tree;
        check_density(hierarchy);
        require_positive("the dimension", dimension);
        // Along a line the edge is the sparsest place of all; with more room, paths avoid those.
        const double dip = 1.3 + 3.2 / (dimension * dimension);
        allowance = std::exp(dip / std::sqrt(hierarchy.min_samples));
        calibration = {1, std::log(merges.size + 1.0)};
        const auto above_zero = [](const Merge& merge) { return merge.height > 0; };
        const auto finest = std::find_if(merges.begin(), merges.end(), above_zero);
        resolution_ = finest == merges.end() ? 0 : finest->height;
    }

    /// A volume of radius `inner` over one of radius `outer`. Rows that are tied, by rounding
    /// perhaps, count as no closer than the closest that are not.
    double share(double inner, double outer) const {
        inner = std::max(inner, resolution_);
        return inner >= outer ? 1 : std::pow(inner / outer, dimension_);
    }

    double radius(Index row) const { return cores_[row]; }

    /// More than the middle of a heavy-tailed field, with this part of its rows, has over the rest.
    double stark_allowance(double part) const {
        return allowance * std::exp2(std::max(dimension_, 3.0) * std::sqrt(part));
    }

    /// Whether the rows beyond this densest part are of one density, as a field is and a tail is
    /// not.
    bool levels_off_beyond(double part) const {
        std::vector<double> radii(cores_.begin(), cores_.end());
        return share(quantile(radii, 0.25 + 0.75 * part), quantile(radii, 0.75 + 0.25 * part)) >
               0.12;
    }

    /// Poisson's likelihood ratio.
    static double evidence(double count, double expected) {
        return count > expected ? count * std::log(count / expected) - count + expected : 0;
    }

    /// The edge is itself a chance low in the field, whose density may be this many times as high.
    double allowance;
    Calibration calibration;

private:
    double dimension_, resolution_;
    VectorView<double> cores_;
};

/// A group of the hierarchy, just before it joins others.
struct Group {
    double evidence = 0, edge = 0;
    Id merge = -1;
};

/// The best groups along a stretch of the hierarchy that has only one significant peak.
struct Branch {
    double expected = 0;  ///< At the density of its latest merge.
    Group best;
    /// The best by a far stricter test. In the field's own peak, only that is a cluster.
    Group stark;
    bool has_split = false;
};

std::vector<Group> significant_groups(VectorView<Merge> merges, const PeakTest& test,
                                      const SignificanceOptions& options, Job& job) {
    const Index rows = merges.size + 1;
    const double needed = test.calibration.needed(options.level);
    std::vector<Branch> branches(merges.size), peaks;
    const auto keep_better = [](Group& kept, const Group& other) {
        if (other.evidence > kept.evidence) kept = other;
    };
    const auto leave = [&](Index node, double height) {
        if (node < rows) return Branch{test.share(test.radius(node), height), {}, {}};
        const Id number = node - rows;
        const Merge& merge = merges[number];
        Branch branch = branches[number];
        branch.expected *= test.share(merge.height, height);
        if (branch.has_split || merge.height == height || merge.size < options.min_cluster_size) {
            return branch;
        }
        keep_better(branch.best,
                    {test.evidence(merge.size, test.allowance * branch.expected), height, number});
        if (merge.size <= 0.95 * rows) {
            keep_better(branch.stark,
                        {test.evidence(merge.size,
                                       test.stark_allowance(merge.size / rows) * branch.expected),
                         height, number});
        }
        return branch;
    };
    const auto is_peak = [&](const Branch& branch) { return branch.best.evidence > needed; };
    for (Index i = 0; i < merges.size; ++i) {
        checkpoint_at(i, job);
        Branch a = leave(merges[i].left, merges[i].height),
               b = leave(merges[i].right, merges[i].height);
        a.expected += b.expected;
        if (a.has_split || b.has_split || (is_peak(a) && is_peak(b))) {
            for (const Branch& side : {a, b}) {
                if (is_peak(side)) peaks.push_back(side);
            }
            a = {a.expected, {}, {}, true};
        } else {
            keep_better(a.best, b.best);
            keep_better(a.stark, b.stark);
        }
        branches[i] = a;
    }
    if (is_peak(branches.back())) peaks.push_back(branches.back());

    double total = 0;
    for (const Branch& peak : peaks) total += merges[peak.best.merge].size;
    std::vector<Group> groups;
    for (const Branch& peak : peaks) {
        const double size = merges[peak.best.merge].size;
        const bool is_field =
            !options.allow_single_cluster && size > 0.75 * total && size > 0.2 * rows;
        const Group& group = is_field ? peak.stark : peak.best;
        if (group.evidence <= needed) continue;
        const double part = merges[group.merge].size / rows;
        if (!is_field || part < 0.3 || test.levels_off_beyond(part)) groups.push_back(group);
    }
    return groups;
}

}  // namespace

HdbscanClusters significant_clusters(const DensityHierarchy& hierarchy, double dimension,
                                     const SignificanceOptions& options,
                                     const Execution& execution) {
    Job job(execution);
    const VectorView<Merge> merges = hierarchy.single_linkage_tree;
    check_significance(options);
    check_hierarchy(merges, job);
    const CondensedTree tree = condense(merges, options.min_cluster_size, job);
    std::vector<Choice> choices;
    for (const Group& group : significant_groups(merges, {hierarchy, dimension}, options, job)) {
        choices.push_back({tree.exits[merges.size + 1 + group.merge].cluster,
                           static_cast<Id>(merges[group.merge].size),
                           std::nextafter(group.edge, 0.0)});
    }
    return label_rows(merges, tree, std::move(choices), job);
}

Array<double> cluster_significance(const DensityHierarchy& hierarchy, double dimension,
                                   VectorView<Index> labels, VectorView<double> outer_distances,
                                   detail::CpuCheck) {
    const PeakTest test(hierarchy, dimension);
    require_size("labels", labels.size, hierarchy.core_distances.size);
    Array<double> counts(outer_distances.size, 0.0), result = counts;
    for (Index row = 0; row < labels.size; ++row) {
        const Index label = labels[row];
        if (label < 0) continue;
        require(label < outer_distances.size, "label ", label,
                " is not one of the model's clusters");
        ++counts[label];
        result[label] += test.allowance * test.share(test.radius(row), outer_distances[label]);
    }
    for (Index i = 0; i < outer_distances.size; ++i) {
        result[i] = test.calibration.significance(test.evidence(counts[i], result[i]));
    }
    return result;
}

}  // namespace starfold
