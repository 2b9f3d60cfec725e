#include <queue>

#include "base/instantiate.hpp"
#include "base/sort.hpp"
#include "cluster/hierarchy.hpp"
#include "hierarchy/bisector.hpp"

namespace starfold {
namespace {

class Divider {
public:
    Divider(const Rows& points, const DivisiveOptions& options, Job& job)
        : job_(job),
          magnitude_(checked(points, options, job)),
          rows_(row_count(points)),
          spare_(rows_.size()),
          blank_(points, magnitude_, options, rows_.data(), spare_.data(), job) {
        job.for_each(rows_.size(), 4 * light_grain, [&](Index i) { rows_[i] = i; });
    }

    Array<Merge> whole() {
        const Id count = rows_.size();
        Array<Group> splits(count - 1);  // By their middles, which all differ.
        std::vector<Group> level, small;
        Index placed = 0;
        const auto offer = [&](const Group& group) {
            const bool is_large = group.size() > std::max(count / 256, 64);
            (is_large ? level : small).push_back(group);
            if (!is_large) placed += group.size();
        };
        offer({0, count, infinity});
        for (Bisector bisector = blank_; !level.empty();) {
            job_.stage("Splitting large groups", placed, count);
            bisector.split_together(level);
            for (const Group& group : std::exchange(level, {})) {
                splits[group.middle - 1] = group;
                for (const Group& half : group.halves()) offer(half);
            }
        }
        job_.stage("Splitting small groups");
        job_.run(small.size(), [&](Index i) {
            Bisector bisector = blank_;
            for (std::vector<Group> stack{small[i]}; !stack.empty();) {
                Group group = stack.back();
                stack.pop_back();
                if (group.size() == 1) continue;
                bisector.split_alone(group);
                splits[group.middle - 1] = group;
                for (const Group& half : group.halves()) stack.push_back(half);
            }
        });

        radix_sort(splits, [](const Group& group) { return std::uint64_t(group.size()); }, job_);
        Array<Edge> edges(count - 1);
        job_.for_each(count - 1, light_grain, [&](Index i) {
            edges[i] = {splits[i].height, rows_[splits[i].middle - 1], rows_[splits[i].middle]};
        });
        sort_by_weight(edges, job_);
        return merge_along(edges, job_);
    }

    DivisiveClusters top(Index clusters) {
        require_clusters(clusters, rows_.size());
        nodes_ = {{{0, Id(rows_.size()), infinity}, 0, true}};
        Bisector bisector = blank_;
        DivisiveClusters result;
        result.children.resize(2 * (clusters - 1));
        Queue queue;
        std::vector<Index> fresh{0};
        for (Index split = 0; split < clusters - 1; ++split) {
            job_.stage("Splitting", split, clusters);
            if (!nodes_[fresh[0]].is_tried)
                try_splits(fresh, queue, (clusters - split) / 3, bisector);
            for (const Index i : fresh) {
                if (nodes_[i].group.size() > 1) queue.push({nodes_[i].group.rank(), i});
            }
            const Index parent = queue.top().second, child = children_of(parent);
            queue.pop();
            if (split > 0) result.children[nodes_[parent].slot] = split;
            const Array<double> plane = std::move(nodes_[parent].plane);
            result.planes.insert(result.planes.end(), plane.begin(), plane.end());
            nodes_[parent].is_leaf = false;
            for (const Index side : {0, 1}) {
                nodes_[child + side].slot = 2 * split + side;
                nodes_[child + side].is_leaf = true;
            }
            fresh = {child, child + 1};
        }

        const auto is_inner = [](const Node& node) { return !node.is_leaf; };
        nodes_.erase(std::remove_if(nodes_.begin(), nodes_.end(), is_inner), nodes_.end());
        std::sort(nodes_.begin(), nodes_.end(),
                  [](const Node& a, const Node& b) { return a.first_row < b.first_row; });
        for (Index label = 0; clusters > 1 && label < clusters; ++label)
            result.children[nodes_[label].slot] = clusters - 1 + label;
        result.labels = labels_of_leaves();
        return result;
    }

private:
    struct Node {
        Group group;
        Id first_row;
        bool is_leaf = false, is_tried = false;
        Index slot = -1;  ///< Where its parent names it, in `children`.
        Index child = 0;  ///< The first of its two, once they are nodes.
        Array<double> plane = {};
    };
    using Queue = std::priority_queue<std::pair<std::tuple<double, Id, Id>, Index>>;

    static double checked(const Rows& points, const DivisiveOptions& options, Job& job) {
        require_shape(points);
        require_at_least("the number of restarts", options.restarts, 1);
        return checked_magnitude(points, max_magnitude, job);
    }

    Index children_of(Index parent) {
        if (nodes_[parent].child) return nodes_[parent].child;
        // Each half is still in row order.
        for (const Group& half : nodes_[parent].group.halves())
            nodes_.push_back({half, rows_[half.begin]});
        return nodes_[parent].child = nodes_.size() - 2;
    }

    /// Splits the `wanted` nodes. To feed more threads, it also splits the children of up to `more`
    /// leaves that are so high in the queue that their turn will most likely come.
    void try_splits(std::vector<Index> wanted, Queue& queue, Index more, Bisector& bisector) {
        const double least = 0.7 * nodes_[wanted[0]].group.height;
        std::vector<Queue::value_type> seen;
        for (more = std::min<Index>(more, 64); more > 0 && !queue.empty(); --more, queue.pop()) {
            if (nodes_[queue.top().second].group.height < least) break;
            const Index child = children_of(seen.emplace_back(queue.top()).second);
            if (!nodes_[child].is_tried) wanted.insert(wanted.end(), {child, child + 1});
        }
        for (const auto& entry : seen) queue.push(entry);

        std::vector<Group> groups;
        for (const Index i : wanted) {
            nodes_[i].is_tried = true;
            if (nodes_[i].group.size() > 1) groups.push_back(nodes_[i].group);
        }
        bisector.split_together(groups);
        Index next = 0;
        for (const Index i : wanted) {
            if (nodes_[i].group.size() == 1) continue;
            nodes_[i].plane = bisector.plane(next);
            nodes_[i].group = groups[next++];
        }
    }

    Array<Index> labels_of_leaves() {
        job_.for_each(nodes_.size(), nodes_.size() / 256 + 1, [&](Id label) {
            std::fill(spare_.data() + nodes_[label].group.begin,
                      spare_.data() + nodes_[label].group.end, label);
        });
        Array<Index> labels = job_.filled<Index>(rows_.size());
        job_.for_each(rows_.size(), light_grain, [&](Index i) { labels[rows_[i]] = spare_[i]; });
        return labels;
    }

    Job& job_;
    double magnitude_;
    Array<Id> rows_, spare_;
    const Bisector blank_;
    std::vector<Node> nodes_;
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
