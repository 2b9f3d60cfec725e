#include "graph/dijkstra.hpp"

#include "base/prefetch.hpp"
#include "starfold/shortest_path.hpp"

namespace starfold {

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
    const Index budget = 4 * (edge_count(graph_) + 4 * graph_.size);
    for (Index work = 0, reported = 0; size_ > 0;) {
        if (work > budget) return finish_with_heap();
        work += size_ / 2;
        const Index count = take_nearest(threshold());
        for (Index i = 0; i < count; ++i) {
            prefetch_ahead(i, count);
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
    Label *near = nearest_.data(), *far = frontier_.data();
    for (const Label label : VectorView<Label>(frontier_.data(), size_)) {
        *near = *far = label;
        near += label.distance <= limit;
        far += label.distance > limit;
    }
    size_ = far - frontier_.data();
    Index count = 0;
    for (const Label label : VectorView<Label>(nearest_.data(), near - nearest_.data())) {
        nearest_[count] = label;
        count += label.distance == distances_[label.node];
    }
    return count;
}

void Dijkstra::prefetch_ahead(Index i, Index count) const {
    if (i + 16 < count) simd::prefetch_line(graph_.offsets + nearest_[i + 16].node);
    if (i + 8 >= count) return;
    const Index* const range = graph_.offsets + nearest_[i + 8].node;
    for (const Index edge : {range[0], (range[0] + range[1]) / 2, range[1]}) {
        simd::prefetch_line(graph_.columns + edge);
        simd::prefetch_line(graph_.values + edge);
    }
    for_edges(graph_, nearest_[i + 2].node,
              [&](Index target, double) { simd::prefetch_line(distances_ + target); });
}

Index Dijkstra::scan(Label label) {
    double* const distances = distances_;
    if (label.distance > distances[label.node]) return 1;
    if (predecessors_) predecessors_[label.node] = label.predecessor;
    const Index degree = graph_.offsets[label.node + 1] - graph_.offsets[label.node];
    if (size_ + degree > Index(frontier_.size())) frontier_.resize(2 * (size_ + degree));
    Label* next = frontier_.data() + size_;
    for_edges(graph_, label.node, [&](Id target, double weight) {
        const double offer = label.distance + weight, known = distances[target];
        distances[target] = std::min(offer, known);
        *next = {offer, target, label.node};
        next += offer < known;
    });
    size_ = next - frontier_.data();
    return degree + 1;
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
