#include "sparse/minimum_fill.hpp"

#include <cmath>

#include "sparse/lists.hpp"
#include "sparse/score_queue.hpp"

namespace starfold {
namespace {

/// The graph that is left after some steps. The border of a step is a clique, and is kept as a
/// list of members and not as edges, so the graph never grows. Variables that have the same
/// neighbours are merged into one, whose weight counts them.
class QuotientGraph {
public:
    QuotientGraph(SparseView matrix, Part part)
        : size_(matrix.size),
          variables_(size_),
          weights_(size_, 1),
          seen_(2 * Index{size_}, -1),
          queue_(size_),
          order_{{}, Array<Id>(size_, -1)} {
        Lists<Id> edges = Lists<Id>::collect(size_, [&](const auto& add) {
            for_stored(matrix, part, [&](Id row, Id column, double) {
                if (row != column) add(row, column), add(column, row);
            });
        });
        // Hubs would be visited at every step, and come last anyway.
        const double hub_degree = 16 + 10 * std::sqrt(size_);
        Array<Id> listed_by(size_, -1);
        for (Id v = 0; v < size_; ++v) {
            Id *const links = edges.items.data() + edges.starts[v], degree = 0;
            for (const Id other : edges[v])
                links[degree] = other, degree += std::exchange(listed_by[other], v) != v;
            variables_[v] = {links, 0, degree, degree, 0};
            weights_[v] = degree <= hub_degree;
            left_ += weights_[v];
            if (weights_[v]) queue_.push(v, degree);
        }
        hubs_ = size_ - left_;
        links_ = std::move(edges.items);
    }

    EliminationOrder eliminate(Job& job) && {
        for (Index work = 0; left_ > 0;) {
            if (variables_[queue_.lowest()].degree > full_share * left_) break;
            std::vector<Id> members = open_step();
            measure_cliques(members);
            for (const Id v : members) relink(v);
            merge_twins(members);
            if ((work += members.size() + 1) > light_grain) work = 0, job.checkpoint();
            close_step(std::move(members));
        }
        finish();
        return std::move(order_);
    }

private:
    /// Once a step would couple this share of what is left, the rest is taken as one full block.
    static constexpr double full_share = 0.8;

    struct Variable {
        Id* links;  ///< Its cliques, and then the neighbours that none of them covers.
        Id cliques, length;
        Id degree;  ///< An upper bound on the weight of its neighbours.
        std::uint32_t hash;
    };

    struct Clique {
        Id weight;    ///< 0 once a later step has taken it over.
        Id measured;  ///< The step for which `outside` holds.
        Id outside;   ///< The weight of its members that are not on that step's border.
    };

    Id step() const { return order_.steps.size() - 1; }

    void absorb(Id clique) {
        order_.steps[clique].parent = step();
        cliques_[clique].weight = 0;
        members_[clique] = std::vector<Id>();
    }

    void add_pivot(Id v) {
        const Id weight = std::abs(std::exchange(weights_[v], 0));
        order_.step_of[v] = step();
        order_.steps.back().pivots += weight;
        left_ -= weight;
    }

    /// A step takes time in proportion to its border, so when one vast clique is swallowing the
    /// graph, it takes several of that clique's members at once.
    void choose_pivots() {
        const std::size_t most = members_.empty() ? 1 : members_.back().size() / 256;
        const auto is_on_last_clique = [&](Id v) {
            const Variable& variable = variables_[v];
            return variable.cliques > 0 && variable.links[variable.cliques - 1] == step() - 1;
        };
        pivots_.clear();
        do {
            pivots_.push_back(queue_.lowest());
            queue_.remove(pivots_.back());
            add_pivot(pivots_.back());
        } while (pivots_.size() < most && left_ > 0 && is_on_last_clique(pivots_[0]) &&
                 is_on_last_clique(queue_.lowest()));
    }

    /// Returns the step's border, whose weights are negative until the step is closed.
    std::vector<Id> open_step() {
        order_.steps.emplace_back();
        choose_pivots();
        std::vector<Id> members;
        members.reserve(variables_[pivots_[0]].degree);
        const auto include = [&](Id v) {
            if (weights_[v] <= 0) return;
            weights_[v] = -weights_[v];
            queue_.remove(v);
            members.push_back(v);
        };
        for (const Id pivot : pivots_) {
            const auto [links, cliques, length, degree, hash] = variables_[pivot];
            std::for_each(links, links + cliques, [&](Id clique) {
                for (const Id v : members_[clique]) include(v);
                if (cliques_[clique].weight) absorb(clique);
            });
            std::for_each(links + cliques, links + length, include);
        }
        return members;
    }

    void measure_cliques(const std::vector<Id>& members) {
        const Id now = step();
        for (const Id v : members) {
            const Variable& variable = variables_[v];
            std::for_each(variable.links, variable.links + variable.cliques, [&](Id c) {
                Clique& clique = cliques_[c];
                const Id known = -Id{clique.measured == now};
                clique.outside =
                    ((clique.outside & known) | (clique.weight & ~known)) + weights_[v];
                clique.measured = now;
            });
        }
    }

    /// Replaces the links that the new clique covers by one to it, and bounds the degree outside
    /// it.
    void relink(Id v) {
        Variable& variable = variables_[v];
        Id* const links = variable.links;
        Index outside = 0;
        std::uint32_t hash = 0;
        Id kept = 0;
        const auto keep_if_weighty = [&](Id link, Id weight) {
            links[kept] = link;
            kept += weight > 0;
            outside += std::max(weight, 0);
            hash += link & -Id{weight > 0};
        };
        std::for_each(links, links + variable.cliques, [&](Id c) {
            if (cliques_[c].outside == 0 && cliques_[c].weight) absorb(c);
            keep_if_weighty(c, cliques_[c].outside);
        });
        const Id cliques = kept;
        std::for_each(links + variable.cliques, links + variable.length,
                      [&](Id other) { keep_if_weighty(other, weights_[other]); });
        if (kept == 0) return add_pivot(v);  // It can go now, at no cost in fill.
        links[kept] = links[cliques];        // There is room: its link to a pivot has gone.
        links[cliques] = step();
        variable = {links, cliques + 1, kept + 1,
                    static_cast<Id>(std::min<Index>(variable.degree, outside)), hash};
    }

    bool are_twins(Id a, Id b) {
        const Variable &first = variables_[a], &second = variables_[b];
        if (first.hash != second.hash || first.cliques != second.cliques ||
            first.length != second.length)
            return false;
        const auto mark = [&](const Variable& variable, Id i) -> Index& {
            return seen_[2 * Index{variable.links[i]} + (i < variable.cliques)];
        };
        ++comparisons_;
        for (Id i = 0; i < first.length; ++i) mark(first, i) = comparisons_;
        for (Id i = 0; i < second.length; ++i) {
            if (mark(second, i) != comparisons_) return false;
        }
        return true;
    }

    void merge_twins(const std::vector<Id>& members) {
        table_.assign(4 * members.size(), -1);
        for (const Id v : members) {
            if (weights_[v] == 0) continue;
            const std::uint32_t mixed = variables_[v].hash * 0x9e3779b1;
            std::size_t slot = std::uint64_t{mixed} * 3 * members.size() >> 32;
            while (table_[slot] >= 0 && !are_twins(table_[slot], v)) ++slot;
            if (table_[slot] < 0) {
                table_[slot] = v;
            } else {
                weights_[table_[slot]] += std::exchange(weights_[v], 0);
                merges_.push_back({v, table_[slot]});
            }
        }
    }

    void close_step(std::vector<Id> members) {
        const auto gone = [&](Id v) { return weights_[v] == 0; };
        members.erase(std::remove_if(members.begin(), members.end(), gone), members.end());
        Id border = 0;
        for (const Id v : members) border += weights_[v] = -weights_[v];
        for (const Id v : members) {
            Id& degree = variables_[v].degree;
            degree = std::min<Index>(Index{degree} + border, left_) - weights_[v];
            // Its step would join all pairs of its neighbours but those that this one has joined.
            const double joined = border - weights_[v],
                         fill = 1.0 * degree * degree - joined * joined;
            queue_.push(v, std::sqrt(fill / weights_[v]));
        }
        order_.steps.back().border = border + hubs_;
        cliques_.push_back({border, -1, 0});
        members_.push_back(std::move(members));
    }

    /// Makes one last step of all that is left, and sends twins after their leaders.
    void finish() {
        if (const Id rest = left_ + hubs_) {
            for (EliminationStep& earlier : order_.steps) {
                if (earlier.parent < 0 && earlier.border > 0) earlier.parent = step() + 1;
            }
            order_.steps.push_back({rest});
            std::replace(order_.step_of.begin(), order_.step_of.end(), -1, step());
        }
        for (auto merge = merges_.rbegin(); merge != merges_.rend(); ++merge)
            order_.step_of[merge->first] = order_.step_of[merge->second];
    }

    Id size_, left_ = 0, hubs_ = 0;
    Array<Variable> variables_;
    Array<Id> links_, weights_, pivots_, table_;
    std::vector<Clique> cliques_;
    std::vector<std::vector<Id>> members_;
    std::vector<std::pair<Id, Id>> merges_;
    Array<Index> seen_;
    Index comparisons_ = 0;
    ScoreQueue queue_;
    EliminationOrder order_;
};

}  // namespace

EliminationOrder minimum_fill_order(SparseView matrix, Part part, Job& job) {
    return QuotientGraph(matrix, part).eliminate(job);
}

}  // namespace starfold
