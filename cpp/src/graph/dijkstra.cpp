#include "graph/dijkstra.hpp"

#include "base/masks.hpp"
#include "base/prefetch.hpp"
#include "starfold/shortest_path.hpp"

namespace starfold {
namespace {

/// Calls body(i) for each i below `count` that passes. Testing 64 ahead of any store keeps the
/// loads of the tests independent, and spares them a branch.
template <class Test, class Body>
void for_passing(Index count, const Test& test, const Body& body) {
    for (Index first = 0; first < count; first += 64) {
        simd::Mask passed = 0;
        for (Index i = std::min(first + 64, count) - 1; i >= first; --i)
            passed = 2 * passed + test(i);
        simd::for_bits(passed, [&](int i) { body(first + i); });
    }
}

}  // namespace

void Dijkstra::search(VectorView<Index> sources, double* distances, Id* predecessors) {
    distances_ = distances;
    predecessors_ = predecessors;
    std::fill_n(distances, graph_.size, infinity);
    if (predecessors) std::fill_n(predecessors, graph_.size, no_predecessor);
    frontier_.resize(std::max<Index>(frontier_.size(), sources.size));
    size_ = 0;
    for (const Id source : sources) {
        distances[source] = 0;
        frontier_[size_++] = {0, source, no_predecessor};
    }
    const Index budget =
        4 * (edge_count(graph_) + (more_.size ? edge_count(more_) : 0) + 4 * graph_.size);
    for (Index work = 0, reported = 0; size_ > 0;) {
        if (work > budget) return finish_with_heap();
        work += size_ / 2;
        const Index count = take_nearest(threshold());
        for (Index i = 0; i < count; ++i) {
            prefetch_ahead(graph_, i, count);
            if (more_.size) prefetch_ahead(more_, i, count);
            work += scan(nearest_[i]);
        }
        if (work > reported + 64 * light_grain) job_.checkpoint(), reported = work;
    }
}

double Dijkstra::threshold() const {
    constexpr Index most = 12;
    double sample[most];
    const Index count = std::min(size_, most), step = size_ / count;
    for (Index i = 0; i < count; ++i) sample[i] = frontier_[i * step].distance;
    std::nth_element(sample, sample + count / 4, sample + count);
    return sample[count / 4];
}

Index Dijkstra::take_nearest(double limit) {
    if (nearest_.size() < frontier_.size()) nearest_ = Array<Label>(frontier_.size());
    // From the last backwards, so that the label which fills a gap has been tested.
    Label* const last = &frontier_[size_ - 1];
    Index taken = 0, count = 0;
    for_passing(
        size_, [&](Index i) { return last[-i].distance <= limit; },
        [&](Index i) { nearest_[taken] = std::exchange(last[-i], last[-taken]), ++taken; });
    size_ -= taken;
    for_passing(
        taken, [&](Index i) { return nearest_[i].distance <= distances_[nearest_[i].node]; },
        [&](Index i) { nearest_[count++] = nearest_[i]; });
    return count;
}

void Dijkstra::prefetch_ahead(SparseView graph, Index i, Index count) const {
    if (i + 16 < count) simd::prefetch_line(graph.offsets + nearest_[i + 16].node);
    if (i + 8 >= count) return;
    const Index* const range = graph.offsets + nearest_[i + 8].node;
    for (const Index edge : {range[0], (range[0] + range[1]) / 2, range[1]}) {
        simd::prefetch_line(graph.columns + edge);
        simd::prefetch_line(graph.values + edge);
    }
    for_edges(graph, nearest_[i + 2].node,
              [&](Index target, double) { simd::prefetch_line(distances_ + target); });
}

Index Dijkstra::scan(Label label) {
    if (label.distance > distances_[label.node]) return 1;
    if (predecessors_) predecessors_[label.node] = label.predecessor;
    return 1 + scan(graph_, label) + (more_.size ? scan(more_, label) : 0);
}

Index Dijkstra::scan(SparseView graph, Label label) {
    double* const distances = distances_;
    const Index degree = graph.offsets[label.node + 1] - graph.offsets[label.node];
    if (size_ + degree > Index(frontier_.size())) frontier_.resize(2 * (size_ + degree));
    Label* next = frontier_.data() + size_;
    const Index* const targets = graph.columns + graph.offsets[label.node];
    const double* const weights = graph.values + graph.offsets[label.node];
    for_passing(
        degree, [&](Index i) { return label.distance + weights[i] < distances[targets[i]]; },
        [&](Index i) {
            const double offer = label.distance + weights[i];
            distances[targets[i]] = std::min(offer, distances[targets[i]]);
            *next++ = {offer, static_cast<Id>(targets[i]), label.node};
        });
    size_ = next - frontier_.data();
    return degree;
}

void Dijkstra::finish_with_heap() {
    const auto farther = [](const Label& a, const Label& b) { return a.distance > b.distance; };
    for (Index heaped = 0, steps = 1; size_ > 0; ++steps) {
        while (heaped < size_) std::push_heap(&frontier_[0], &frontier_[0] + ++heaped, farther);
        std::pop_heap(&frontier_[0], &frontier_[0] + size_, farther);
        heaped = --size_;
        scan(frontier_[size_]);
        if (steps % light_grain == 0) job_.checkpoint();
    }
}

}  // namespace starfold
