// Merging along the edges of a graph.
//
// Every merge makes a new node, which looks for its nearest neighbour. An older node looks again
// only when its link is the cheapest of all, and leads to a node that is gone.
#include <queue>

#include "centers/distance.hpp"
#include "hierarchy/constrained.hpp"

namespace starfold {
namespace {

class EdgeMerger {
public:
    EdgeMerger(const Array<Edge>& edges, Index rows, Linkage method, Array<double> centers)
        : method_(method), dims_(centers.size() / rows), centers_(std::move(centers)) {
        nodes_.reserve(2 * rows - 1);
        for (Id row = 0; row < rows; ++row) nodes_.push_back({{}, 1, row});
        for (const auto& [weight, a, b] : edges) {
            nodes_[a].neighbors.push_back({weight, Number(b)});
            nodes_[b].neighbors.push_back({weight, Number(a)});
        }
        places_.assign(2 * rows - 1, -1);
        for (Id row = 0; row < rows; ++row) search(row);
    }

    Edge merge_nearest() {
        for (;;) {
            const auto [cost, a, b] = queue_.top();
            queue_.pop();
            if (!lives(a)) continue;
            if (lives(b)) return merge(a, b, cost);
            search(a);
        }
    }

private:
    using Number = std::uint32_t;
    struct Neighbor {
        double cost;
        Number node;
    };
    struct Node {
        std::vector<Neighbor> neighbors;  ///< Some may be gone.
        double size;                      ///< Zero once it is gone.
        Id row;                           ///< One of its rows, which holds its centre.
    };
    using Link = std::tuple<double, Number, Number>;

    bool lives(Number node) const { return nodes_[node].size > 0; }
    double* center(const Node& node) { return centers_.data() + node.row * dims_; }

    void prune(std::vector<Neighbor>& list) const {
        const auto gone = [&](const Neighbor& neighbor) { return !lives(neighbor.node); };
        list.erase(std::remove_if(list.begin(), list.end(), gone), list.end());
    }

    void search(Number node) {
        auto& list = nodes_[node].neighbors;
        prune(list);
        const auto nearest = std::min_element(list.begin(), list.end(),
                                              [](auto a, auto b) { return a.cost < b.cost; });
        if (nearest != list.end()) queue_.push({nearest->cost, node, nearest->node});
    }

    /// The neighbours of either. One that touches both gets the rule's distance.
    std::vector<Neighbor> unite(Node& a, Node& b, const MergeRule& rule) {
        std::vector<Neighbor> list = std::move(a.neighbors);
        prune(list);
        for (std::size_t i = 0; i < list.size(); ++i) places_[list[i].node] = i;
        for (const Neighbor& neighbor : std::exchange(b.neighbors, {})) {
            if (const Id place = places_[neighbor.node]; place >= 0) {
                list[place].cost = rule.distance(list[place].cost, neighbor.cost, 1.0);
            } else if (lives(neighbor.node)) {
                list.push_back(neighbor);
            }
        }
        for (const Neighbor& neighbor : list) places_[neighbor.node] = -1;
        return list;
    }

    Edge merge(Number first, Number second, double cost) {
        Node &a = nodes_[first], &b = nodes_[second];
        const MergeRule rule{method_, std::exchange(a.size, 0), std::exchange(b.size, 0), cost};
        const Number number = nodes_.size();
        Node& both = nodes_.emplace_back(Node{unite(a, b, rule), rule.size_a + rule.size_b, a.row});
        for (Index i = 0; i < dims_; ++i) center(both)[i] = rule.mean(center(a)[i], center(b)[i]);
        for (Neighbor& neighbor : both.neighbors) {
            Node& other = nodes_[neighbor.node];
            if (has_centers(method_)) {
                neighbor.cost = squared_distance(center(both), center(other), dims_, 1) /
                                (lightness(method_, both.size) + lightness(method_, other.size));
            }
            if (other.neighbors.size() == other.neighbors.capacity()) {
                prune(other.neighbors);
                other.neighbors.reserve(other.neighbors.size() * 3 / 2);  // To prune seldom.
            }
            other.neighbors.push_back({neighbor.cost, number});
        }
        search(number);
        return {cost, a.row, b.row};
    }

    Linkage method_;
    Index dims_;
    Array<double> centers_;
    std::vector<Node> nodes_;
    Array<Id> places_;  ///< Of each node in the list being united, or -1.
    std::priority_queue<Link, std::vector<Link>, std::greater<>> queue_;
};

}  // namespace

Array<Edge> merge_along_edges(Array<Edge> edges, Index rows, Linkage method, Array<double> centers,
                              Job& job) {
    if (method == Linkage::single) {
        sort_by_weight(edges, job);
        return without_cycles(edges, rows, job);
    }
    EdgeMerger merger(edges, rows, method, std::move(centers));
    edges.resize(rows - 1);
    for (Index i = 0; i < rows - 1; ++i) {
        job.stage("Merging", i, rows);
        edges[i] = merger.merge_nearest();
    }
    return edges;
}

}  // namespace starfold
