// Neighbours in precomputed distances, among which identical objects count as one.
#pragma once

#include <optional>

#include "base/union_find.hpp"
#include "manifold/distinct.hpp"
#include "neighbors/precomputed.hpp"
#include "neighbors/results.hpp"

namespace starfold {

/// Whether two objects of a dense matrix, at distance zero, are also equally far from all others.
template <class T>
bool are_twins(DistanceMatrix<T> distances, Index a, Index b) {
    const T *const x = distances.values + a * distances.cols, *const y = distances.values +
                                                                         b * distances.cols;
    for (Index j = 0; j < distances.cols; ++j) {
        if (j != a && j != b && x[j] != y[j] &&
            !(std::abs(x[j] - y[j]) <= 1e-4 * std::min(x[j], y[j])))
            return false;
    }
    return true;
}

template <class T>
DistinctRows distinct_objects(DistanceMatrix<T> distances, Job& job) {
    const Index last = distances.rows - 1;
    if (!distances.offsets && last > 1) {
        const auto is_blank = [&](Index row) {
            return std::count(distances.values + row * distances.cols,
                              distances.values + (row + 1) * distances.cols, 0) > last;
        };
        require(is_blank(0) == is_blank(last),
                "the distances of the first or the last row are all zero; "
                "fill both halves of the matrix");
    }
    UnionFind twins(distances.rows, job);
    job.for_each(distances.rows, row_grain(distances), [&](Id row) {
        for_entries(distances, row, Diagonal::skip, [&](Id column, double distance) {
            if (distance != 0 || twins.find(row) == twins.find(column)) return;
            if (distances.offsets || are_twins(distances, row, column)) twins.join(row, column);
        });
    });
    Array<Id> lowest(distances.rows);
    for (Id row = 0; row < distances.rows; ++row) lowest[row] = twins.find(row);
    return DistinctRows(std::move(lowest));
}

/// A row's k nearest points in order, or those within the radius, but for the point `skipped`.
/// `points` gives that of each column.
template <class T>
std::vector<Entry> near_entries(DistanceMatrix<T> distances, Index row, VectorView<Id> points,
                                Id skipped, Index k, std::optional<double> radius) {
    std::vector<Entry> near;
    double bound = std::min(radius.value_or(infinity), std::numeric_limits<double>::max());
    const auto keep_best = [&] {
        std::sort(near.begin(), near.end());
        near.erase(std::unique(near.begin(), near.end()), near.end());
        if (radius || static_cast<Index>(near.size()) < k) return;
        near.resize(k);
        bound = near.back().first;
    };
    for_entries(distances, row, Diagonal::keep, [&](Id column, double distance) {
        if (distance > bound || points[column] == skipped) return;
        near.emplace_back(distance, points[column]);
        if (!radius && static_cast<Index>(near.size() / 2) > k) keep_best();
    });
    keep_best();
    return near;
}

/// The graph whose list i is entries_of(i).
template <class EntriesOf>
NeighborGraph collect_links(Index size, Index grain, Job& job, const EntriesOf& entries_of) {
    std::vector<std::vector<Entry>> lists(size);
    NeighborGraph graph{Array<Index>(size + 1, 0), {}, {}};
    job.for_each(size, grain,
                 [&](Id i) { graph.offsets[i + 1] = (lists[i] = entries_of(i)).size(); });
    allocate_edges(graph);
    job.for_each(size, grain, [&](Id i) {
        Index next = graph.offsets[i];
        for (const auto& [distance, point] : lists[i]) {
            graph.distances[next] = distance;
            graph.indices[next++] = point;
        }
    });
    return graph;
}

}  // namespace starfold
