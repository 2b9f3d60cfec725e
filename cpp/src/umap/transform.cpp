// A new row starts on its nearest fitted row, and is drawn towards the others. Their positions
// already hold the repulsion, so nothing is sampled, and a row's place depends on that row alone.
#include "linalg/dense.hpp"
#include "manifold/map_input.hpp"
#include "umap/curve.hpp"
#include "umap/fuzzy_graph.hpp"

namespace starfold {
namespace {

/// Places one row after another, with a row's neighbours in the lanes.
class UmapPlacer {
public:
    UmapPlacer(const UmapView& map, const NearLists& lists)
        : map_(map),
          lists_(lists),
          forces_(map.curve),
          weights_(simd::padded<float>(lists.k)),
          pulls_(weights_.size()),
          gaps_(map.embedding.cols, weights_.size()) {}

    void operator()(Index row, double* position) {
        std::copy_n(map_.embedding.row(lists_.ids[row * lists_.k]), gaps_.rows, position);
        load(row, position);
        // Further steps keep no more neighbours.
        for (int step = 0; step < 3; ++step) move_to_mean(position);
    }

private:
    using Floats = simd::Floats;

    void load(Index row, const double* position) {
        const float* const distances = &lists_.distances[row * lists_.k];
        count_ = lists_.counts[row];
        find_memberships(distances, count_, map_.memberships.local_connectivity, weights_.data());
        std::fill(gaps_.values.begin(), gaps_.values.end(), 0.0f);
        for (Index i = 1; i < count_; ++i) {
            // Inverse powers (Shepard 1968) take a row that nears a fitted one to its position.
            const float ratio = distances[0] / (distances[i] + 1e-30f), square = ratio * ratio;
            weights_[i] *= square * square;
            const double* const neighbor = map_.embedding.row(lists_.ids[row * lists_.k + i]);
            for (Index c = 0; c < gaps_.rows; ++c) gaps_.row(c)[i] = neighbor[c] - position[c];
        }
    }

    /// A step of reweighted least squares on the attraction, in which neighbours in other clumps
    /// count for little. It is softened, so that a row can leave the neighbour that it is on.
    void move_to_mean(double* position) {
        constexpr int width = simd::lanes<float>;
        Floats total = simd::broadcast(1e-30f);
        for (Index i = 0; i < count_; i += width) {
            Floats square = simd::broadcast(0.01f);
            for (Index c = 0; c < gaps_.rows; ++c) {
                const Floats gap = simd::load(gaps_.row(c) + i);
                square = simd::fma(gap, gap, square);
            }
            const Floats pull = simd::load(&weights_[i]) * forces_.pull(square);
            simd::store(&pulls_[i], pull);
            total += pull;
        }
        for (Index c = 0; c < gaps_.rows; ++c) {
            float* const gaps = gaps_.row(c);
            Floats sum{};
            for (Index i = 0; i < count_; i += width)
                sum = simd::fma(simd::load(&pulls_[i]), simd::load(gaps + i), sum);
            const float move = simd::sum(sum) / simd::sum(total);
            for (Index i = 0; i < count_; i += width)
                simd::store(gaps + i, simd::load(gaps + i) - move);
            position[c] += move;
        }
    }

    const UmapView& map_;
    const NearLists& lists_;
    CurveForces forces_;
    Index count_ = 0;
    Array<float> weights_, pulls_;
    Dense<float> gaps_;  ///< From the row to its neighbours, a coordinate a row.
};

}  // namespace

Array<double> umap_transform(const UmapView& map, const MapIndex& fitted, const MapInput& queries,
                             const Execution& execution) {
    Job job(execution);
    require_valid(map.memberships);
    require_valid(map.curve);
    require_shape(map.embedding);
    require_size("each column of the embedding", map.embedding.rows, fitted.rows());
    const NewRowLinks links = link_new_rows(fitted, queries, map.memberships.n_neighbors - 1, job);

    job.stage("Placing");
    const Index columns = map.embedding.cols, grain = grain_for(8 * links.lists.k * columns);
    Dense<double> positions(links.lists.size(), columns);
    job.for_blocks(positions.rows, grain, [&](Index begin, Index end) {
        UmapPlacer place(map, links.lists);
        for (Index row = begin; row < end; ++row) {
            if (links.matches[row] < 0) {
                place(row, positions.row(row));
            } else {
                std::copy_n(map.embedding.row(links.matches[row]), columns, positions.row(row));
            }
        }
    });
    return std::move(positions.values);
}

}  // namespace starfold
