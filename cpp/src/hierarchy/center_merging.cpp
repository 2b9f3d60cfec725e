// Merging by centres, in linear memory.
//
// Each group keeps a link to the one that was nearest when it last searched. A round takes the
// groups with the cheapest links, renews those links that are outdated, and merges what it may:
//
// - The cheapest link of all, if current, joins the two nearest groups, as whichever of those
//   searched later saw the other. Centroid and median linkage so take one group a round.
// - Under Ward's linkage an outdated cost is still a lower bound. A current link that costs no more
//   than its partner's so joins two groups that are each other's nearest, and all such pairs merge.
//   Rounds take every group while that pays, and fewer where few pairs come of it, as along a chain
//   or about a hub. The searches so stay in proportion to the merges.
#include <queue>

#include "hierarchy/center_tree.hpp"

namespace starfold {
namespace {

class CenterMerger {
public:
    CenterMerger(const Rows& points, const Frame& frame, Linkage method, Job& job)
        : tree_(points, frame, method, job),
          reducible_(is_reducible(method)),
          job_(job),
          rows_(tree_.positions()),
          links_(job.filled<Link>(rows_)) {}

    Array<Edge> run() {
        edges_.reserve(rows_ - 1);
        if (groups() > 1) renew(tree_.living(job_));
        for (Index budget = reducible_ ? rows_ : 1; groups() > 1;) {
            if (groups() <= tree_.positions() / 2 && tree_.positions() > leaf_size) regrow();
            const Index before = groups();
            round(budget);
            if (reducible_) budget = std::max(budget / 2, 16 * (before - groups())) + 4;
        }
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

    void round(Index budget) {
        const bool all = reducible_ && 2 * budget >= groups();
        if (all) queue_ = {};
        const Array<Id> chosen = all ? tree_.living(job_) : cheapest(budget);
        Array<Id> outdated;
        for (const Id group : chosen) {
            if (!is_current(group)) outdated.push_back(group);
        }
        renew(outdated);
        for (const Id group : chosen) {
            const Link& link = links_[group];
            if (!is_current(group)) continue;
            if (reducible_ ? link.cost <= links_[link.partner].cost : outdated.empty())
                merge(group);
        }
        for (Index i = 0; !all && i < Index(chosen.size()); ++i) {
            if (tree_.lives(chosen[i])) queue_.push({links_[chosen[i]].cost, chosen[i]});
        }
    }

    /// Takes up to `count` groups from the queue, and lists them by position.
    Array<Id> cheapest(Index count) {
        if (queue_.empty()) {
            std::vector<Entry> entries;
            for (const Id group : tree_.living(job_))
                entries.push_back({links_[group].cost, group});
            queue_ = Queue({}, std::move(entries));
        }
        Array<Id> chosen;
        for (; Index(chosen.size()) < count && !queue_.empty(); queue_.pop()) {
            const auto [cost, group] = queue_.top();
            if (tree_.lives(group) && cost == links_[group].cost) chosen.push_back(group);
        }
        std::sort(chosen.begin(), chosen.end());
        chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
        return chosen;
    }

    void renew(const Array<Id>& outdated) {
        job_.stage("Merging", now(), rows_);
        if (outdated.empty()) return;
        const auto found = tree_.nearest(outdated, job_);
        for (std::size_t i = 0; i < found.size(); ++i) {
            Link& link = links_[outdated[i]];
            // Rounding must not put a merge below those that made its halves.
            const double cost = std::max(found[i].cost, reducible_ ? link.cost : 0);
            link = {cost, found[i].position, now(), link.changed};
        }
    }

    void merge(Id a) {
        const Id b = links_[a].partner;
        const double cost = links_[reducible_ ? b : a].cost;
        edges_.push_back({cost, tree_.row(a), tree_.row(b)});
        links_[a] = links_[b] = {reducible_ ? cost : 0, -1, now(), now()};
        if (tree_.merge(a, b) == b && !reducible_) queue_.push({0, b});
    }

    void regrow() {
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
    bool reducible_;
    Job& job_;
    Index rows_;
    Array<Link> links_;  ///< By position.
    Queue queue_;        ///< Between rounds, empty or with an entry for every group.
    Array<Edge> edges_;
};

}  // namespace

Array<Edge> merge_by_centers(const Rows& points, const Frame& frame, Linkage method, Job& job) {
    return CenterMerger(points, frame, method, job).run();
}

}  // namespace starfold
