#include "outlier/layout.hpp"

#include <cmath>

#include "outlier/draws.hpp"
#include "outlier/sweep.hpp"

namespace starfold::isolation {
namespace {

void require_sound(bool sound) {
    require(sound, "the forest is damaged: its arrays are not trees");
}

/// The mean length of a failed search in a binary tree of `size` rows, c(n) of Liu et al.
double search_length(double size) {
    constexpr double euler_gamma = 0.5772156649015329;
    if (size <= 2) return size - 1;
    return 2 * (std::log(size - 1) + euler_gamma) - 2 * (size - 1) / size;
}

/// Reads trees in pre-order, and stores each split's children side by side.
struct Linker {
    const IsolationTrees& forest;
    Layout& layout;
    std::size_t read = 0, placed = 0;

    void link_tree(Index subsample) {
        require_sound(subsample >= 1);
        const std::size_t place = layout.roots.size() % Grove::size;
        if (place == 0) layout.groves.emplace_back().roots.fill(forest.sizes.size());
        Grove& grove = layout.groves.back();
        const std::uint32_t root = grove.roots[place] = layout.roots.emplace_back(placed++);
        grove.depth = std::max(grove.depth, link(root, 0, search_length(subsample)));
    }

    void make_leaf(std::uint32_t node, double length) {
        layout.nodes[node] = {node, static_cast<float>(infinity)};
        std::fill_n(&layout.terms[Index{node} * layout.terms_a_split], layout.terms_a_split,
                    Term{0, 0});
        layout.lengths[node] = length;
        layout.spans[node] = {0, 1, 0};
    }

    /// Returns the depth of the subtree's deepest leaf.
    int link(std::uint32_t node, int depth, double unit) {
        require_sound(placed <= forest.sizes.size() && depth <= max_depth);
        const Index source = read++, count = layout.terms_a_split, size = forest.sizes[source];
        require_sound(size >= 1);
        const Id* const columns = &forest.columns[source * count];
        if (columns[0] < 0) {
            make_leaf(node, unit > 0 ? (depth + search_length(size)) / unit : 1);
            return depth;
        }
        for (Index a = 0; a < count; ++a) {
            const std::uint32_t column = columns[columns[a] < 0 ? 0 : a];
            const float weight = columns[a] < 0 ? 0 : forest.weights[source * count + a];
            require_sound(column < forest.origins.size() && (count > 1 || std::abs(weight) == 1));
            layout.terms[node * count + a] = {column * static_cast<Id>(layout.stride), weight};
        }
        const std::uint32_t first = std::exchange(placed, placed + 2);
        layout.nodes[node] = {first, forest.thresholds[source]};
        const int deepest = link(first, depth + 1, unit), other = link(first + 1, depth + 1, unit);
        const double share = forest.sizes[source + 1] / static_cast<double>(size);
        layout.lengths[node] =
            share * layout.lengths[first] + (1 - share) * layout.lengths[first + 1];
        const float remaining = layout.lengths[node] - (depth + 1) / unit;
        layout.spans[node] = {forest.ranges[2 * source], forest.ranges[2 * source + 1],
                              std::max(remaining, 0.0f)};
        return std::max(deepest, other);
    }
};

}  // namespace

int checked_terms(const IsolationTrees& forest) {
    const std::size_t nodes = forest.sizes.size(), cells = forest.columns.size();
    require(nodes <= max_rows, "a forest can have at most ", max_rows, " nodes, but has ", nodes);
    require_shape(1, forest.origins.size());
    require_sound(nodes > 0 && cells >= nodes && cells % nodes == 0 && cells <= max_terms * nodes &&
                  forest.thresholds.size() == nodes && forest.ranges.size() == 2 * nodes &&
                  forest.weights.size() == cells && forest.scales.size() == forest.origins.size());
    return cells / nodes;
}

Layout::Layout(const IsolationTrees& forest, Job& job)
    : origins(forest.origins),
      scales(forest.scales),
      terms_a_split(checked_terms(forest)),
      nodes(forest.sizes.size() + 1),
      spans(nodes.size()),
      terms(nodes.size() * terms_a_split),
      lengths(nodes.size()) {
    const Index columns = origins.size();
    const bool swept = sweep_is_faster(forest);
    // A walk takes a grove at a time through as many rows as fit beside it in the cache.
    height = swept ? sweep_height : std::clamp<Index>(4096 / columns, 1, 64) * 16;
    stride = (height + 15) / 16 * 16 | 16;  // Columns then fall in different cache sets.

    Linker linker{forest, *this};
    for (const Index subsample : forest.subsamples) {
        job.checkpoint();
        linker.link_tree(subsample);
    }
    require_sound(linker.read == forest.sizes.size());
    linker.make_leaf(linker.read, 0);
    if (swept) steps = sweep_steps(*this);
}

}  // namespace starfold::isolation
