#include "umap/fuzzy_graph.hpp"

#include <cmath>
#include <numeric>

#include "base/exp_log.hpp"
#include "manifold/symmetric_graph.hpp"
#include "neighbors/results.hpp"

namespace starfold {
namespace {

using simd::Floats;

/// The distance of the neighbour of this rank, which need not be whole. Rank 0 is the row itself.
float distance_at(const float* distances, Index count, double rank) {
    if (rank >= count) return distances[count - 1];
    const Index whole = rank;
    const float below = whole ? distances[whole - 1] : 0;
    return below + (rank - whole) * (distances[whole] - below);
}

/// In ascending order, a list is the same however its ties were broken, and so are sums over it.
NeighborGraph sorted_without_zeros(const SymmetricGraph& graph, Job& job) {
    const Index size = graph.size(), grain = grain_for(8 * graph.columns.size() / size);
    NeighborGraph sorted{Array<Index>(size + 1, 0), {}, {}};
    job.for_each(size, grain, [&](Index node) {
        const float* const weights = graph.weights.data();
        sorted.offsets[node + 1] =
            std::count_if(weights + graph.offsets[node], weights + graph.offsets[node + 1],
                          [](float weight) { return weight > 0; });
    });
    allocate_edges(sorted);
    job.for_blocks(size, grain, [&](Index begin, Index end) {
        std::vector<std::uint64_t> keys;  // The column, and then the place in the list.
        for (Index node = begin; node < end; ++node) {
            const Index first = graph.offsets[node];
            keys.clear();
            for (Index e = first; e < graph.offsets[node + 1]; ++e) {
                if (graph.weights[e] > 0)
                    keys.push_back(Index{graph.columns[e]} << 32 | (e - first));
            }
            std::sort(keys.begin(), keys.end());
            Index next = sorted.offsets[node];
            for (const std::uint64_t key : keys) {
                sorted.indices[next] = key >> 32;
                sorted.distances[next++] = graph.weights[first + (key & 0xffffffff)];
            }
        }
    });
    return sorted;
}

}  // namespace

void require_valid(const UmapMemberships& memberships) {
    require_at_least("n_neighbors", memberships.n_neighbors, 2);
    require_at_least("local_connectivity", memberships.local_connectivity, 0);
}

void find_memberships(const float* distances, Index count, double local_connectivity,
                      float* weights) {
    if (count == 0) return;
    const float rho = distance_at(distances, count, local_connectivity);
    float* const excess = weights;
    std::fill_n(excess, simd::padded<float>(count), 0.0f);
    for (Index i = 0; i < count; ++i) excess[i] = std::max(distances[i] - rho, 0.0f);
    const auto terms = [&](Index i, float rate) {
        const Floats values = simd::exp(-rate * simd::load(excess + i));
        return simd::lane_numbers() < Id(count - i) ? values : Floats{};
    };

    // The log of the sum is convex in the rate, 1 / sigma, so Newton's steps rise to the root.
    // Where ties leave none, sigma stops at a thousandth of the mean distance.
    const float target = std::log2(count + 1.0f);
    const float highest =
        1000 * (count + 1) / std::accumulate(distances, distances + count, 1e-20f);
    float rate = 0;
    for (int step = 0; step < 64 && rate < highest; ++step) {
        Floats sums{}, slopes{};
        for (Index i = 0; i < count; i += simd::lanes<float>) {
            const Floats values = terms(i, rate);
            sums += values, slopes += values * simd::load(excess + i);
        }
        const float sum = simd::sum(sums), miss = std::log(sum / target);
        if (miss < 2e-6f) break;
        rate = std::min(rate + miss * sum / simd::sum(slopes), highest);
    }
    for (Index i = 0; i < count; i += simd::lanes<float>) simd::store(weights + i, terms(i, rate));
}

NeighborGraph fuzzy_graph(NearLists lists, double local_connectivity, double union_share,
                          Job& job) {
    job.stage("Memberships");
    job.for_blocks(lists.size(), grain_for(16 * lists.k), [&](Index begin, Index end) {
        Array<float> weights(simd::padded<float>(lists.k));
        for (Index i = begin; i < end; ++i) {
            float* const list = lists.distances.data() + i * lists.k;
            find_memberships(list, lists.counts[i], local_connectivity, weights.data());
            std::copy_n(weights.data(), lists.counts[i], list);
        }
    });
    const auto combine = [union_share](double there, double back) {
        const double both = there * back;
        const double weight = union_share * (there + back - both) + (1 - union_share) * both;
        return weight < 1e-12 ? 0 : weight;  // Its forces would be subnormal, which is slow.
    };
    return sorted_without_zeros(symmetrize(std::move(lists), combine, job), job);
}

}  // namespace starfold
