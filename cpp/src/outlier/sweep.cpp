#include "outlier/sweep.hpp"

#include <cmath>

namespace starfold::isolation {
namespace {

using simd::Floats;

#define FOR_EACH_VECTOR STARFOLD_UNROLLED_FOR (int v = 0; v < sweep_vectors; ++v)

/// The second child comes before the first, so its lengths wait on the stack. A tree that is one
/// leaf becomes a split that no row passes.
void add_steps(const Layout& layout, std::uint32_t node, std::vector<Step>& steps) {
    const std::uint32_t first = layout.nodes[node].first, second = first + !layout.is_leaf(node);
    if (!layout.is_leaf(second)) add_steps(layout, second, steps);
    if (!layout.is_leaf(first)) add_steps(layout, first, steps);
    const Term* const terms = &layout.terms[Index{node} * layout.terms_a_split];
    std::uint8_t count = layout.terms_a_split;
    while (count > 1 && terms[count - 1].cell == terms->cell && terms[count - 1].weight == 0)
        --count;
    const bool oblique = layout.terms_a_split > 1, reversed = !oblique && terms->weight < 0;
    const float threshold = layout.nodes[node].threshold;
    steps.push_back({oblique ? node : terms->cell, reversed ? -threshold : threshold,
                     layout.lengths[first], layout.lengths[second], count, layout.is_leaf(first),
                     layout.is_leaf(second), reversed, false});
}

template <bool Oblique>
void run_steps(const Layout& layout, const float* panel, double* totals) {
    alignas(simd::bytes) float stack[(max_depth + 2) * sweep_height];
    float* top = stack;
    Floats held[sweep_vectors] = {};
    for (const Step& step : layout.steps) {
        if (step.first_is_leaf) {
            top += sweep_height;
            FOR_EACH_VECTOR simd::store(top + v * float_lanes, held[v]);
            FOR_EACH_VECTOR held[v] = simd::broadcast(step.first);
        }
        Floats sums[sweep_vectors];
        if constexpr (Oblique) {
            const Term* const terms = &layout.terms[Index{step.cell} * layout.terms_a_split];
            FOR_EACH_VECTOR sums[v] =
                terms->weight * simd::load(panel + terms->cell + v * float_lanes);
            for (int a = 1; a < step.terms; ++a) {
                FOR_EACH_VECTOR sums[v] +=
                    terms[a].weight * simd::load(panel + terms[a].cell + v * float_lanes);
            }
        } else {
            FOR_EACH_VECTOR sums[v] = simd::load(panel + step.cell + v * float_lanes);
        }
        const Floats threshold = simd::broadcast(step.threshold);
        const auto pick = [&](const auto& second) {
            if (!Oblique && step.reversed) {
                FOR_EACH_VECTOR held[v] = sums[v] < threshold ? second(v) : held[v];
            } else {
                FOR_EACH_VECTOR held[v] = sums[v] > threshold ? second(v) : held[v];
            }
        };
        if (step.second_is_leaf) {
            pick([length = simd::broadcast(step.second)](int) { return length; });
        } else {
            pick([&](int v) { return simd::load(top + v * float_lanes); });
            top -= sweep_height;
        }
        if (step.ends_tree) {
            top = stack;
            FOR_EACH_VECTOR simd::store(top + v * float_lanes, held[v]);
            for (int i = 0; i < sweep_height; i += simd::lanes<double>)
                simd::store(totals + i, simd::load(totals + i) + simd::load_widened(top + i));
        }
    }
}

}  // namespace

bool sweep_is_faster(const IsolationTrees& forest) {
    double levels = 0;
    for (const Index subsample : forest.subsamples) levels += std::log2(subsample + 1.0);
    const double splits = forest.sizes.size() / 2.0;
    // A level of a walk takes about as long as 1.5 splits of a vector. Wider panels leave the
    // cache.
    return forest.origins.size() <= 8192 && splits < 1.5 * float_lanes * levels;
}

std::vector<Step> sweep_steps(const Layout& layout) {
    std::vector<Step> steps;
    steps.reserve(layout.nodes.size() / 2);
    for (const std::uint32_t root : layout.roots) {
        add_steps(layout, root, steps);
        steps.back().ends_tree = true;
    }
    return steps;
}

void sweep(const Layout& layout, const float* panel, double* totals) {
    (layout.terms_a_split > 1 ? run_steps<true> : run_steps<false>)(layout, panel, totals);
}

}  // namespace starfold::isolation
