#include "sparse/front_tree.hpp"

#include "sparse/minimum_fill.hpp"

namespace starfold {
namespace {

double width_of(const EliminationStep& step) { return 1.0 * step.pivots + step.border; }

double entries_of(const EliminationStep& step) {
    return step.pivots * (step.border + 0.5 * step.pivots + 8);  // With padding.
}

/// Whether the zeros that a step would store and multiply as part of its parent cost less than a
/// front of its own does. The costs are roughly in nanoseconds.
bool is_worth_merging(const EliminationStep& step, const EliminationStep& parent) {
    const double zeros = step.pivots * (width_of(parent) - step.border);
    const double per_cell = step.border > 1000 ? 3 : 0.75;  // A large front takes fresh pages.
    return zeros * (16 + width_of(parent) / 32) < 1000 + per_cell * step.border * step.border;
}

/// Merges steps into their parents, and numbers the remaining ones depth first.
/// Returns them in that order, and fills in the tree's nodes and variables.
std::vector<EliminationStep> arrange(EliminationOrder order, FrontTree& tree) {
    std::vector<EliminationStep>& steps = order.steps;
    const Id count = steps.size();
    std::vector<Id> fronts_below(count, 0), front_of(count), next_child(count);
    Id total = 0;
    for (Id s = 0; s < count; ++s) {
        const Id parent = steps[s].parent;
        if (parent >= 0 && is_worth_merging(steps[s], steps[parent]))
            steps[parent].pivots += std::exchange(steps[s].pivots, 0);
        else
            ++fronts_below[s], ++total;
        if (parent >= 0) fronts_below[parent] += fronts_below[s];
    }

    std::vector<EliminationStep> fronts(total);
    tree.nodes.resize(total);
    for (Id s = count - 1, next_root = 0; s >= 0; --s) {
        const auto [pivots, border, parent] = steps[s];
        if (pivots == 0) {
            front_of[s] = front_of[parent];
            continue;
        }
        Id& next = parent < 0 ? next_root : next_child[front_of[parent]];
        const Id front = front_of[s] = std::exchange(next, next + fronts_below[s]);
        next_child[front] = front + 1;
        fronts[front] = {pivots, border, parent < 0 ? -1 : front_of[parent]};
        tree.nodes[front] = {0, pivots, front + fronts_below[s]};
    }

    Id end = 0;
    for (FrontTree::Node& node : tree.nodes) node.first = end += node.pivots;
    tree.number_of = std::move(order.step_of);
    for (Id& variable : tree.number_of) variable = --tree.nodes[front_of[variable]].first;
    return fronts;
}

void divide(const std::vector<EliminationStep>& fronts, FrontTree& tree) {
    const Id count = fronts.size();
    std::vector<double> before(count + 1, 0);
    for (Id f = 0; f < count; ++f) before[f + 1] = before[f] + entries_of(fronts[f]);
    const double limit = std::max(before[count] / 24, 2.0 * light_grain);
    for (Id f = 0; f < count;) {
        Id end = f;
        while (end < count && before[tree.nodes[end].end] - before[f] <= limit)
            end = tree.nodes[end].end;
        if (end == f)
            tree.trunk.push_back(end++);
        else
            tree.branches.push_back({f, end});
        f = end;
    }
}

/// The factor only grows, and a front's square is held until its parent has been assembled.
void estimate(const std::vector<EliminationStep>& fronts, FrontTree& tree) {
    const auto square = [&](Id f) { return width_of(fronts[f]) * width_of(fronts[f]); };
    double held = 0;
    const auto eliminate = [&](Id f) {
        const double width = width_of(fronts[f]), border = fronts[f].border;
        tree.operations += (width * width * width - border * border * border) / 3;
        held += square(f) + entries_of(fronts[f]);
        tree.bytes = std::max(tree.bytes, sizeof(double) * held);
        tree.for_children(f, [&](Id child) { held -= square(child); });
        if (border == 0) held -= square(f);
    };
    for (const auto [begin, end] : tree.branches) {
        for (Id f = end - 1; f >= begin; --f) eliminate(f);
    }
    std::for_each(tree.trunk.rbegin(), tree.trunk.rend(), eliminate);
}

FrontTree tree_of(EliminationOrder order) {
    FrontTree tree;
    const std::vector<EliminationStep> fronts = arrange(std::move(order), tree);
    divide(fronts, tree);
    estimate(fronts, tree);
    return tree;
}

}  // namespace

FrontTree FrontTree::of(SparseView matrix, Job& job, Part part) {
    require_rows(matrix.size);
    job.stage("Ordering");
    FrontTree tree = tree_of(minimum_fill_order(matrix, part, job));
    tree.part = part;
    if (part == Part::whole) tree.operations *= 2, tree.bytes *= 2;
    return tree;
}

FrontTree FrontTree::single(Id size) {
    FrontTree tree = tree_of({{{size}}, Array<Id>(size, 0)});
    std::reverse(tree.number_of.begin(), tree.number_of.end());
    return tree;
}

}  // namespace starfold
