#include "manifold/symmetric_graph.hpp"

#include <numeric>

#include "base/simd.hpp"

namespace starfold {
namespace {

/// Calls body(source, target, weight), in order, on the edges into the nodes from `begin` to `end`.
template <class Body>
void for_edges_into(const NearLists& lists, Id begin, Id end, Job& job, const Body& body) {
    constexpr int width = simd::lanes<Id>;
    const Index k = lists.k, total = lists.ids.size();
    const simd::Ints lowest = simd::broadcast(begin), highest = simd::broadcast(end - 1);
    Array<Id> places(k + width);
    for (Id source = 0; source < lists.size(); ++source) {
        const Id* const ids = lists.ids.data() + source * k;
        Index count = 0, i = 0;
        for (; i < k && source * k + i + width <= total; i += width) {
            const simd::Ints targets = simd::load(ids + i);
            const simd::Mask inside = simd::at_most(lowest, targets) &
                                      simd::at_most(targets, highest) & simd::first_bits(k - i);
            simd::store_packed(&places[count], simd::lane_numbers() + static_cast<Id>(i), inside);
            count += simd::count(inside);
        }
        for (; i < k; ++i) {
            places[count] = i;
            count += ids[i] >= begin && ids[i] < end;
        }
        for (Index j = 0; j < count; ++j) {
            body(source, ids[places[j]], lists.distances[source * k + places[j]]);
        }
        if (source % light_grain == 0) job.checkpoint();
    }
}

/// The graph's lists for a range of nodes, with offsets from the range's start.
SymmetricGraph join_range(const NearLists& lists, Id begin, Id end, const JoinWeights& join,
                          Job& job) {
    struct Incoming {
        Id source;
        float weight;
    };
    Array<Index> next(end - begin + 1, 0);
    for_edges_into(lists, begin, end, job, [&](Id, Id node, float) { ++next[node - begin + 1]; });
    std::partial_sum(next.begin(), next.end(), next.begin());
    Array<Incoming> incoming(next.back());
    for_edges_into(lists, begin, end, job, [&](Id source, Id node, float weight) {
        incoming[next[node - begin]++] = {source, weight};
    });

    const Index most = incoming.size() + (end - begin) * lists.k + 1;
    SymmetricGraph part{Array<Index>(1, 0), Array<Id>(most), Array<float>(most)};
    Array<Id> places(lists.size(), -1);  // In the current node's list.
    Array<float> back;
    for (Index node = begin, arrival = 0; node < end; ++node) {
        const Index own = lists.counts[node], arrivals_end = next[node - begin];
        Id* const columns = &part.columns[part.offsets.back()];
        float* const weights = &part.weights[part.offsets.back()];
        std::copy_n(lists.ids.data() + node * lists.k, own, columns);
        std::copy_n(lists.distances.data() + node * lists.k, own, weights);
        std::fill_n(weights + own, arrivals_end - arrival, 0);
        back.assign(own + arrivals_end - arrival, 0);
        for (Index i = 0; i < own; ++i) places[columns[i]] = i;
        Index count = own;
        for (; arrival < arrivals_end; ++arrival) {
            const auto [source, weight] = incoming[arrival];
            const Id place = places[source];
            columns[count] = source;
            back[place < 0 ? count : place] = weight;
            count += place < 0;
        }
        for (Index i = 0; i < own; ++i) places[columns[i]] = -1;
        join(weights, back.data(), count);
        part.offsets.push_back(part.offsets.back() + count);
    }
    return part;
}

}  // namespace

SymmetricGraph join_directions(NearLists directed, const JoinWeights& join, Job& job) {
    // Each task reads all the lists for the edges into its own nodes. That costs less than writing
    // the whole transpose at random, and takes a fraction of its memory.
    const Index size = directed.size();
    const Index ranges = size * directed.k < light_grain ? 1 : 8, span = (size - 1) / ranges + 1;
    std::vector<SymmetricGraph> parts((size - 1) / span + 1);
    job.for_blocks(size, span, [&](Id begin, Id end) {
        parts[begin / span] = join_range(directed, begin, end, join, job);
    });
    directed = {};

    SymmetricGraph graph{Array<Index>(1, 0), {}, {}};
    for (const SymmetricGraph& part : parts) {
        const Index start = graph.offsets.back();
        for (Index i = 1; i <= part.size(); ++i) graph.offsets.push_back(start + part.offsets[i]);
    }
    graph.columns.resize(graph.offsets.back());
    graph.weights.resize(graph.offsets.back());
    job.run(parts.size(), [&](Index number) {
        const SymmetricGraph part = std::move(parts[number]);
        const Index start = graph.offsets[number * span];
        std::copy_n(part.columns.data(), part.offsets.back(), graph.columns.data() + start);
        std::copy_n(part.weights.data(), part.offsets.back(), graph.weights.data() + start);
    });
    return graph;
}

}  // namespace starfold
