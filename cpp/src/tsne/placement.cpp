// A new row goes to the lowest point of its own attraction, sum_j p_j log(1 + |y - y_j|^2). The
// repulsion is left out: it would push the row out of a neighbourhood that has made no room for it.
#include <cmath>

#include "base/simd.hpp"
#include "manifold/map_input.hpp"
#include "starfold/tsne.hpp"

namespace starfold {
namespace {

constexpr int neighbors = 16, refinements = 8;
/// A row whose nearest is nearer than this share of its second nearest is drawn towards it.
constexpr double capture = 0.25;

using PerNeighbor = std::array<float, neighbors>;

float sum_of(PerNeighbor values) {
    for (int half = neighbors / 2; half > 0; half /= 2) {
        for (int j = 0; j < half; ++j) values[j] += values[j + half];
    }
    return values[0];
}

class Placer {
public:
    explicit Placer(MatrixView<double> map) : map_(map), offsets_(map.cols), place_(map.cols) {}

    void operator()(const Id* ids, const float* distances, int count, double* position) {
        const double* const nearest = map_.row(ids[0]);
        for (int j = 0; j < neighbors; ++j) {
            const double* const other = j < count ? map_.row(ids[j]) : nearest;
            for (Index k = 0; k < map_.cols; ++k) offsets_[k][j] = other[k] - nearest[k];
            affinities_[j] = j < count ? 1.0f / (j + 6) : 0;
        }
        start_at_densest(count);
        // Each weighted mean minimises a quadratic that lies above the cost.
        for (int step = 0; step < refinements; ++step) {
            const PerNeighbor pulls = pulls_at_place();
            const float scale = 1 / sum_of(pulls);
            for (Index k = 0; k < map_.cols; ++k) {
                PerNeighbor moments;
                for (int j = 0; j < neighbors; ++j) moments[j] = pulls[j] * offsets_[k][j];
                place_[k] = scale * sum_of(moments);
            }
        }
        // The second nearest could be a near copy of the first.
        const double range = capture * distances[std::min(count - 1, 3)];
        const double freedom = distances[0] < range ? distances[0] / range : 1;
        for (Index k = 0; k < map_.cols; ++k) position[k] = nearest[k] + freedom * place_[k];
    }

private:
    PerNeighbor pulls_at_place() const {
        PerNeighbor pulls;
        pulls.fill(1);
        for (Index k = 0; k < map_.cols; ++k) {
            for (int j = 0; j < neighbors; ++j) {
                pulls[j] += (offsets_[k][j] - place_[k]) * (offsets_[k][j] - place_[k]);
            }
        }
        for (int j = 0; j < neighbors; ++j) pulls[j] = affinities_[j] / pulls[j];
        return pulls;
    }

    void start_at_densest(int count) {
        const auto go_to = [&](int j) {
            for (Index k = 0; k < map_.cols; ++k) place_[k] = offsets_[k][j];
        };
        PerNeighbor densities{};
        for (int j = 0; j < count; ++j) {
            go_to(j);
            densities[j] = sum_of(pulls_at_place());
        }
        go_to(std::max_element(densities.begin(), densities.begin() + count) - densities.begin());
    }

    MatrixView<double> map_;
    std::vector<PerNeighbor> offsets_;  ///< By axis, from the nearest neighbour.
    PerNeighbor affinities_{};
    std::vector<float> place_;
};

}  // namespace

Array<double> tsne_transform(MatrixView<double> embedding, const MapIndex& index,
                             const MapInput& queries, const Execution& execution) {
    Job job(execution);
    require_size("the embedding", embedding.rows, index.rows());
    require_at_least("n_components", embedding.cols, 1);
    const NewRowLinks links = link_new_rows(index, queries, neighbors, job);
    const NearLists& lists = links.lists;
    Array<double> positions(lists.size() * embedding.cols);
    job.stage("Placing");
    job.for_blocks(lists.size(), 256, [&](Index begin, Index end) {
        Placer place(embedding);
        for (Index i = begin; i < end; ++i) {
            double* const position = &positions[i * embedding.cols];
            if (links.matches[i] >= 0) {
                std::copy_n(embedding.row(links.matches[i]), embedding.cols, position);
            } else {
                place(&lists.ids[i * lists.k], &lists.distances[i * lists.k], lists.counts[i],
                      position);
            }
        }
    });
    return positions;
}

}  // namespace starfold
