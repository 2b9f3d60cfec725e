// A group is a range of a list of rows, which its split reorders. What a split finds depends only
// on its rows, its range and the seed, so the top of the hierarchy can be grown without the rest.
#include <numeric>
#include <queue>

#include "base/instantiate.hpp"
#include "base/sort.hpp"
#include "cluster/hierarchy.hpp"
#include "hierarchy/bisector.hpp"

namespace starfold {
namespace {

struct Group {
    Id begin, end;
    double height;  ///< Until it is split, that of its parent.
    Id middle = 0;

    Id size() const { return end - begin; }
    std::array<Group, 2> halves() const {
        return {{{begin, middle, height}, {middle, end, height}}};
    }
    /// The order of the merges. Of equal heights the larger comes later, as a parent must.
    auto rank() const { return std::tuple(height, size(), middle); }
};

class Divider {
public:
    Divider(const Rows& points, const DivisiveOptions& options, Job& job)
        : job_(job),
          random_(options.seed),
          blank_(points, checked(points, options, job), options.restarts, job),
          rows_(row_count(points)) {
        std::iota(rows_.begin(), rows_.end(), 0);
    }

    Array<Merge> whole() {
        const Id count = rows_.size();
        Array<Group> splits(count - 1);  // By their middles, which all differ.
        // Splits a group and all below it, but for those that `defer` takes.
        const auto descend = [&](Group top, const auto& defer) {
            Bisector bisector = blank_;
            for (std::vector<Group> stack{top}; !stack.empty();) {
                Group group = stack.back();
                stack.pop_back();
                if (group.size() == 1 || defer(group)) continue;
                split(group, bisector);
                splits[group.middle - 1] = group;
                for (const Group& half : group.halves()) stack.push_back(half);
            }
        };
        std::vector<Group> small;
        descend({0, count, infinity}, [&](const Group& group) {
            job_.stage("Splitting large groups", count - group.end, count);
            if (blank_.is_large(group.size()) || group.size() > count / 8) return false;
            small.push_back(group);
            return true;
        });
        job_.stage("Splitting small groups");
        job_.run(small.size(), [&](Index i) { descend(small[i], [](Group) { return false; }); });

        radix_sort(splits, [](const Group& group) { return std::uint64_t(group.size()); }, job_);
        Array<Edge> edges(count - 1);
        std::transform(splits.begin(), splits.end(), edges.begin(), [&](const Group& group) {
            return Edge{group.height, rows_[group.middle - 1], rows_[group.middle]};
        });
        sort_by_weight(edges, job_);
        return merge_along(edges, job_);
    }

    DivisiveClusters top(Index clusters) {
        require_clusters(clusters, rows_.size());
        struct Leaf {
            Group group;
            Index slot;  ///< Where its parent names it, in `children`.
            std::vector<double> plane = {};
        };
        std::vector<Leaf> leaves{{{0, Id(rows_.size()), infinity}, -1}};
        std::priority_queue<std::pair<std::tuple<double, Id, Id>, Index>> queue;
        DivisiveClusters result;
        std::vector<Index> fresh{0};
        for (Index node = 0; node < clusters - 1; ++node) {
            job_.stage("Splitting", node, clusters);
            const auto try_split = [&](Index i) {
                Bisector bisector = blank_;
                Leaf& leaf = leaves[fresh[i]];
                if (leaf.group.size() > 1) split(leaf.group, bisector);
                leaf.plane = bisector.plane();
            };
            const auto is_large = [&](Index i) { return blank_.is_large(leaves[i].group.size()); };
            if (std::any_of(fresh.begin(), fresh.end(), is_large)) {
                for (std::size_t i = 0; i < fresh.size(); ++i) try_split(i);
            } else {
                job_.run(fresh.size(), try_split);
            }
            for (const Index i : fresh) {
                if (leaves[i].group.size() > 1) queue.push({leaves[i].group.rank(), i});
            }
            fresh = {queue.top().second, Index(leaves.size())};
            queue.pop();
            const Leaf parent = std::move(leaves[fresh[0]]);
            if (node > 0) result.children[parent.slot] = node;
            result.children.resize(2 * node + 2);
            result.planes.insert(result.planes.end(), parent.plane.begin(), parent.plane.end());
            leaves[fresh[0]] = {parent.group.halves()[0], 2 * node};
            leaves.push_back({parent.group.halves()[1], 2 * node + 1});
        }

        const auto first_row = [&](const Leaf& leaf) {
            const Group& group = leaf.group;  // Each half is in row order.
            return std::min(rows_[group.begin], rows_[std::max(group.begin, group.middle)]);
        };
        std::sort(leaves.begin(), leaves.end(),
                  [&](const Leaf& a, const Leaf& b) { return first_row(a) < first_row(b); });
        result.labels.resize(rows_.size());
        for (Index label = 0; label < clusters; ++label) {
            const Leaf& leaf = leaves[label];
            if (clusters > 1) result.children[leaf.slot] = clusters - 1 + label;
            for (Id i = leaf.group.begin; i < leaf.group.end; ++i) result.labels[rows_[i]] = label;
        }
        return result;
    }

private:
    static double checked(const Rows& points, const DivisiveOptions& options, Job& job) {
        require_shape(points);
        require_at_least("the number of restarts", options.restarts, 1);
        return checked_magnitude(points, max_magnitude, job);
    }

    void split(Group& group, Bisector& bisector) {
        const Random random = random_.stream(std::uint64_t(group.begin) << 32 | group.end);
        const auto [first_size, distance] =
            bisector.split(&rows_[group.begin], group.size(), random);
        group.middle = group.begin + first_size;
        group.height = std::min(group.height, distance);
    }

    Job& job_;
    Random random_;
    const Bisector blank_;
    Array<Id> rows_;
};

}  // namespace

template <class T>
Array<Merge> divisive_linkage(MatrixView<T> points, const DivisiveOptions& options,
                              const Execution& execution) {
    Job job(execution);
    return Divider(points, options, job).whole();
}

template <class T>
DivisiveClusters divisive_clusters(MatrixView<T> points, Index clusters,
                                   const DivisiveOptions& options, const Execution& execution) {
    Job job(execution);
    return Divider(points, options, job).top(clusters);
}

#define INSTANTIATE(T)                                                                        \
    template Array<Merge> divisive_linkage(MatrixView<T>, const DivisiveOptions&,             \
                                           const Execution&);                                 \
    template DivisiveClusters divisive_clusters(MatrixView<T>, Index, const DivisiveOptions&, \
                                                const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
