#include "manifold/map_input.hpp"

#include "manifold/given_neighbors.hpp"
#include "manifold/precomputed_lists.hpp"
#include "neighbors/all_nearest.hpp"
#include "neighbors/kd_tree.hpp"

namespace starfold {
namespace {

template <class T>
MapNeighbors neighbors_in(MatrixView<T> rows, Index k, const MapSearchOptions& options, Job& job) {
    MapNeighbors found{DistinctRows::of(rows, options.search, job)};
    const Index size = found.distinct.size();
    NearLists& lists = found.lists = NearLists(size, std::min(k, size - 1));
    if (options.given) {
        read_given_neighbors(*options.given, found.distinct, lists, job);
    } else {
        std::fill(lists.counts.begin(), lists.counts.end(), 0);
        std::fill(lists.reaches.begin(), lists.reaches.end(), 1);
    }
    // Given lists fall short where copies of a row took several places.
    const Array<Id> lacking = job.filter<Id>(size, [&](Id i) { return lists.counts[i] < lists.k; });
    if (lacking.empty()) return found;
    const Coordinates points = found.distinct.select(rows, job);
    const auto store = [&](Id point, const Id* neighbors, const double* distances) {
        lists.set(point, neighbors, distances, lists.k);
    };
    if (options.accuracy == Accuracy::exact || static_cast<Index>(lacking.size()) < size / 8) {
        find_exactly(KdTree(points.rows, options.search, job), lacking, lists.k, job, store);
    } else {
        ApproximateOptions approximate{options.search};
        approximate.seed = options.seed;
        find_approximately(points.rows, lists.k, approximate,
                           options.accuracy == Accuracy::automatic, job, store);
    }
    return found;
}

template <class T>
MapNeighbors neighbors_in(DistanceMatrix<T> distances, Index k, const MapSearchOptions& options,
                          Job& job) {
    require(!options.given, "neighbors cannot be given together with precomputed distances");
    job.stage("Nearest neighbours");
    check_distances(distances, Diagonal::skip, job);
    MapNeighbors found{distinct_objects(distances, job)};
    const DistinctRows& distinct = found.distinct;
    found.lists = NearLists(distinct.size(), std::min(k, distinct.size() - 1));
    job.for_each(distinct.size(), row_grain(distances), [&](Id point) {
        set_entries(found.lists, point,
                    near_entries(distances, distinct.first_rows[point], distinct.points, point,
                                 std::max<Index>(found.lists.k, 1), {}));
    });
    const auto& counts = found.lists.counts;
    require(distinct.size() == 1 || *std::max_element(counts.begin(), counts.end()) > 0,
            "the precomputed distances link no two rows");
    return found;
}

}  // namespace

Array<Id> MapNeighbors::twins() const {
    Array<Id> lowest(distinct.points);
    for (Id& point : lowest) point = distinct.first_rows[point];
    return lowest;
}

MapNeighbors find_map_neighbors(const MapInput& input, Index k, const MapSearchOptions& options,
                                Job& job) {
    require_at_least("the number of neighbours", k, 1);
    return std::visit([&](auto view) { return neighbors_in(view, k, options, job); }, input);
}

std::optional<Rows> points_of(const MapInput& input) {
    if (const auto* view = std::get_if<MatrixView<float>>(&input)) return *view;
    if (const auto* view = std::get_if<MatrixView<double>>(&input)) return *view;
    return {};
}

}  // namespace starfold
