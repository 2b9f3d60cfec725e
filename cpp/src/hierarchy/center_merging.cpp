// Merging by centres, in linear memory. Each group keeps a link to the one that was nearest when it
// last searched, and searches again only when that link is both outdated and among the cheapest.
#include <queue>

#include "hierarchy/center_tree.hpp"

namespace starfold {
namespace {

/// Those of the groups that satisfy `keep`, in order.
template <class Keep>
Array<Id> those_of(const Array<Id>& items, Job& job, const Keep& keep) {
    Array<Id> kept = job.filter<Id>(items.size(), [&](Index i) { return keep(items[i]); });
    job.for_each(kept.size(), light_grain, [&](Index i) { kept[i] = items[kept[i]]; });
    return kept;
}

class CenterMerger {
public:
    CenterMerger(const Rows& points, const Frame& frame, Linkage method, Job& job)
        : tree_(points, frame, method, job),
          job_(job),
          rows_(tree_.positions()),
          links_(job.filled<Link>(rows_)) {
        edges_.reserve(rows_ - 1);
    }

    /// The cheapest link of all, if current, joins the two nearest groups, as whichever of those
    /// searched later saw the other.
    Array<Edge> in_order() {
        job_.stage("Nearest neighbours");
        if (groups() > 1) renew(tree_.living(job_));
        for (Index step = 0; groups() > 1; ++step) {
            if (step % 16 == 0) job_.stage("Merging", now(), rows_);
            regrow_if_sparse();
            fill_queue();
            Id group = take_cheapest();
            if (is_current(group)) group = tree_.merge(record(group, links_[group].cost));
            link(group, tree_.nearest(group, job_));
            enqueue(group);
        }
        return std::move(edges_);
    }

    /// Under a reducible linkage an outdated cost is still a lower bound. A current link that costs
    /// no more than its partner's so joins two groups that are each other's nearest, and they may
    /// merge out of order.
    ///
    /// Rounds take every group while that pays, and only the cheapest where few pairs come of it,
    /// as along a chain or about a hub. The searches so stay in proportion to the merges.
    Array<Edge> in_rounds() {
        for (Index budget = rows_; groups() > 1;) {
            job_.stage("Merging", now(), rows_);
            regrow_if_sparse();
            const Index before = groups();
            if (2 * budget >= before) {
                queue_ = {};
                merge_mutual(tree_.living(job_));
            } else {
                const Array<Id> chosen = take_cheapest(budget);
                merge_mutual(chosen);
                for (const Id group : chosen) enqueue(group);
            }
            budget = std::max(budget / 2, 8 * (before - groups())) + 4;
        }
        sort_by_weight(edges_, job_);
        return std::move(edges_);
    }

private:
    /// Times are counts of merges.
    struct Link {
        double cost = 0;
        Id partner = -1;
        Id searched = 0, changed = 0;
    };
    using Entry = std::pair<double, Id>;
    using Queue = std::priority_queue<Entry, std::vector<Entry>, std::greater<>>;

    Id now() const { return edges_.size(); }
    Index groups() const { return rows_ - now(); }
    bool is_current(Id group) const {
        const Link& link = links_[group];
        return link.partner >= 0 && links_[link.partner].changed <= link.searched;
    }

    void link(Id group, CenterTree::Nearest nearest) {
        links_[group] = {nearest.cost, nearest.position, now(), links_[group].changed};
    }

    void renew(const Array<Id>& outdated) {
        const auto found = tree_.nearest(outdated, job_);
        job_.for_each(found.size(), light_grain / 4, [&](Index i) {
            // Rounding must not put a merge below those that made its halves.
            link(outdated[i],
                 {std::max(found[i].cost, links_[outdated[i]].cost), found[i].position});
        });
    }

    /// Lists the merge of a group with its partner, which the tree has still to make.
    CenterTree::Pair record(Id a, double cost) {
        const Id b = links_[a].partner;
        edges_.push_back({cost, tree_.row(a), tree_.row(b)});
        links_[a] = links_[b] = {cost, -1, now(), now()};
        return {a, b};
    }

    void merge_mutual(const Array<Id>& chosen) {
        renew(those_of(chosen, job_, [&](Id group) { return !is_current(group); }));
        const auto partners_cost = [&](Id group) { return links_[links_[group].partner].cost; };
        const auto is_mutual = [&](Id group) { return links_[group].cost <= partners_cost(group); };
        std::vector<CenterTree::Pair> pairs;
        for (const Id group : those_of(chosen, job_, is_mutual)) {
            // At the partner's cost, its entry in the queue stays valid.
            if (is_current(group)) pairs.push_back(record(group, partners_cost(group)));
        }
        tree_.merge(std::move(pairs), job_);
    }

    void enqueue(Id group) {
        if (tree_.lives(group)) queue_.push({links_[group].cost, group});
    }

    void fill_queue() {
        if (!queue_.empty()) return;
        std::vector<Entry> entries;
        for (const Id group : tree_.living(job_)) entries.push_back({links_[group].cost, group});
        queue_ = Queue({}, std::move(entries));
    }

    Id take_cheapest() {
        for (;;) {
            const auto [cost, group] = queue_.top();
            queue_.pop();
            if (tree_.lives(group) && cost == links_[group].cost) return group;
        }
    }

    /// By position.
    Array<Id> take_cheapest(Index count) {
        fill_queue();
        Array<Id> chosen(count);
        for (Id& group : chosen) group = take_cheapest();
        std::sort(chosen.begin(), chosen.end());
        return chosen;
    }

    void regrow_if_sparse() {
        if (groups() > tree_.positions() / 2 || tree_.positions() <= leaf_size) return;
        const Array<Id> former = tree_.regrow(job_);
        Array<Id> moved_to(links_.size());
        job_.for_each(former.size(), light_grain, [&](Id i) { moved_to[former[i]] = i; });
        Array<Link> links(former.size());
        job_.for_each(former.size(), light_grain, [&](Id i) {
            links[i] = links_[former[i]];
            links[i].partner = is_current(former[i]) ? moved_to[links[i].partner] : -1;
        });
        links_.swap(links);
        queue_ = {};
    }

    CenterTree tree_;
    Job& job_;
    Index rows_;
    Array<Link> links_;  ///< By position.
    Queue queue_;        ///< Between steps, empty or with an entry for every group.
    Array<Edge> edges_;
};

}  // namespace

Array<Edge> merge_by_centers(const Rows& points, const Frame& frame, Linkage method, Job& job) {
    CenterMerger merger(points, frame, method, job);
    return is_reducible(method) ? merger.in_rounds() : merger.in_order();
}

}  // namespace starfold
