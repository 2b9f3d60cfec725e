// Minimum spanning trees of precomputed distances.
#pragma once

#include "graph/edges.hpp"
#include "neighbors/precomputed.hpp"

namespace starfold {

/// The radius that holds `count` objects around each row, itself included, or infinity.
template <class T>
Array<double> core_distances(DistanceMatrix<T> matrix, Index count, Job& job) {
    Array<double> cores(matrix.rows, 0.0);
    if (count == 1) return cores;
    for_nearest_entries(
        matrix, count - 1, Diagonal::skip, job,
        [&](Index row, const Entry* nearest) { cores[row] = nearest[count - 2].first; });
    require(*std::min_element(cores.begin(), cores.end()) < infinity, "min_samples is ", count,
            ", but no row has that many neighbours in the precomputed distances");
    return cores;
}

/// Prim's algorithm, which reads a dense matrix once and stores no edge list.
template <class T>
Array<Edge> prim(DistanceMatrix<T> matrix, const Array<double>& cores, double alpha, Job& job) {
    const Index size = matrix.rows;
    Array<Edge> edges(size - 1);  // First those of the tree; then each other row's lightest to it.
    for (Id i = 1; i < size; ++i) edges[i - 1] = {infinity, 0, i};
    double longest = 0, asymmetry = 0;
    for (Index done = 0, newest = 0; done < size - 1; ++done) {
        job.checkpoint();
        Index lightest = done;
        for (Index i = done; i < size - 1; ++i) {
            Edge& edge = edges[i];
            const double there = matrix.values[newest * size + edge.b];
            const double back = matrix.values[edge.b * size + newest];
            const double distance = std::min(there, back), longer = std::max(there, back);
            if (longer < infinity) {
                longest = std::max(longest, longer);
                asymmetry = std::max(asymmetry, longer - distance);
            }
            const double weight =
                mutual_reachability(cores[newest], cores[edge.b], distance, alpha);
            if (weight < edge.weight) edge.weight = weight, edge.a = newest;
            if (edge.weight < edges[lightest].weight) lightest = i;
        }
        // Rotating keeps the remaining rows in order, so the matrix is read forwards.
        std::rotate(&edges[done], &edges[lightest], &edges[lightest] + 1);
        newest = edges[done].b;
    }
    require(asymmetry <= 1e-3 * longest,
            "precomputed distances must be symmetric, but (i, j) and (j, i) differ by up to ",
            asymmetry);
    return edges;
}

/// Kruskal's algorithm, for a sparse matrix.
template <class T>
Array<Edge> kruskal(DistanceMatrix<T> matrix, const Array<double>& cores, double alpha, Job& job) {
    Array<Edge> edges;
    edges.reserve(matrix.offsets[matrix.rows] + matrix.rows);
    for (Id row = 0; row < matrix.rows; ++row) {
        for_entries(matrix, row, Diagonal::skip, [&](Id column, double distance) {
            edges.push_back(
                {mutual_reachability(cores[row], cores[column], distance, alpha), row, column});
        });
    }
    sort_by_weight(edges, job);
    for (Id row = 1; row < matrix.rows; ++row) edges.push_back({infinity, 0, row});
    return without_cycles(edges, matrix.rows, job);
}

}  // namespace starfold
