#include "graph/path_bundle.hpp"

#include <numeric>

#include "base/transpose.hpp"

namespace starfold {
namespace {

constexpr int vectors = PathBundle::width / double_lanes;

}  // namespace

PathBundle::PathBundle(SparseView graph, bool predecessors, Job& job)
    : graph_(graph),
      job_(job),
      scout_(graph, job),
      nearest_(graph.size),
      order_(graph.size),
      ranks_(graph.size),
      distances_(graph.size * width),
      predecessors_(predecessors * graph.size * width) {}

/// A counting sort, into as many equal steps of distance as there are nodes.
void PathBundle::rank_nodes(VectorView<Index> sources) {
    const Index size = graph_.size;
    scout_.search(sources, nearest_.data(), nullptr);
    const double farthest = longest_finite(nearest_);
    Array<Id> starts(size + 2, 0);
    for (Index node = 0; node < size; ++node) {
        ranks_[node] = size * simd::min(nearest_[node] / farthest, 1.0);
        ++starts[ranks_[node] + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (Index node = 0; node < size; ++node) order_[ranks_[node] = starts[ranks_[node]]++] = node;
}

template <bool Predecessors>
Index PathBundle::sweep(Index horizon) {
    // Locals, which the stores of bytes cannot alias.
    const SparseView graph = graph_;
    double* const distances = distances_.data();
    Index* const predecessors = predecessors_.data();
    std::uint8_t* const pending = pending_.data();
    const Id* const ranks = ranks_.data();
    Index work = 0;
    for (Index rank = 0; rank < horizon; ++rank) {
        if (rank % 1024 == 0) job_.checkpoint();
        if (!pending[rank]) continue;
        pending[rank] = false;
        const Index node = order_[rank];
        simd::Doubles from[vectors];
        STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
            from[v] = simd::load(distances + node * width + v * double_lanes);
        }
        for_edges(graph, node, [&](Index target, double weight) {
            simd::Doubles gain{};
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                const Index at = target * width + v * double_lanes;
                const simd::Doubles offer = from[v] + weight, known = simd::load(distances + at);
                simd::store(distances + at, simd::min(offer, known));
                gain = simd::max(known - offer, gain);  // Not the NaN of two infinities.
                if constexpr (Predecessors) {
                    simd::store(predecessors + at, offer < known ? simd::broadcast(node)
                                                                 : simd::load(predecessors + at));
                }
            }
            pending[ranks[target]] |=
                simd::at_most(gain, simd::Doubles{}) != simd::first_bits(double_lanes);
        });
        work += graph.offsets[node + 1] - graph.offsets[node] + 1;
    }
    return work;
}

bool PathBundle::search(VectorView<Index> sources) {
    const Index size = graph_.size;
    rank_nodes(sources);
    std::fill(distances_.begin(), distances_.end(), infinity);
    std::fill(predecessors_.begin(), predecessors_.end(), no_predecessor);
    pending_.assign(size, false);
    for (Index lane = 0; lane < sources.size; ++lane) {
        distances_[sources[lane] * width + lane] = 0;
        pending_[ranks_[sources[lane]]] = true;
    }
    // Most corrections arise near the sources. A growing horizon keeps them from spreading far.
    Index budget = width / 2 * (edge_count(graph_) + size);
    for (Index horizon = width; budget > 0; horizon = std::min(2 * horizon, size)) {
        const Index end = std::min(horizon, size);
        const Index work = predecessors_.empty() ? sweep<false>(end) : sweep<true>(end);
        if (work == 0 && end == size) return true;
        budget -= work + end / 16;
    }
    return false;
}

void PathBundle::write(VectorView<Id> rows, ShortestPaths& paths) const {
    constexpr Index run = 16 * double_lanes;
    const Index size = graph_.size, whole = size / double_lanes * double_lanes;
    for (Index left = 0; left < whole; left += run) {
        for (Index lane = 0; lane < rows.size; lane += double_lanes) {
            for (Index node = left; node < std::min(left + run, whole); node += double_lanes) {
                simd::Doubles square[double_lanes];
                STARFOLD_UNROLLED_FOR (int i = 0; i < double_lanes; ++i) {
                    square[i] = simd::load(&distances_[(node + i) * width + lane]);
                }
                simd::transpose(square);
                STARFOLD_UNROLLED_FOR (int i = 0; i < double_lanes; ++i) {
                    if (lane + i >= rows.size) break;
                    simd::store(&paths.distances[rows[lane + i] * size + node], square[i]);
                }
            }
        }
    }
    const auto copy_cells = [&](const auto& from, auto& to, Index left, Index right) {
        for (Index lane = 0; lane < rows.size; ++lane) {
            auto* const row = &to[rows[lane] * size];
            for (Index node = left; node < right; ++node) row[node] = from[node * width + lane];
        }
    };
    copy_cells(distances_, paths.distances, whole, size);
    for (Index left = 0; left < size && !predecessors_.empty(); left += width) {
        copy_cells(predecessors_, paths.predecessors, left, std::min(left + width, size));
    }
}

}  // namespace starfold
