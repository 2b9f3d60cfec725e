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

/// Throws if (i, j) and (j, i) are both finite and differ by much. Returns whether none differ.
template <class T>
bool check_symmetry(DistanceMatrix<T> matrix, Job& job) {
    struct Extremes {
        double longest = 0, asymmetry = 0;
        bool is_exact = true;
    };
    const auto of_strip = [&](Index top, Index bottom) {
        Extremes found;
        for (Index j = 0; j < bottom; ++j) {
            for (Index i = std::max(top, j + 1); i < bottom; ++i) {
                const double there = matrix.values[i * matrix.cols + j],
                             back = matrix.values[j * matrix.cols + i];
                const double longer = simd::max(there, back);
                found.is_exact &= there == back;
                if (longer == infinity) continue;
                found.longest = simd::max(found.longest, longer);
                found.asymmetry = simd::max(found.asymmetry, std::abs(there - back));
            }
        }
        return found;
    };
    const auto [longest, asymmetry, is_exact] =
        job.reduce(matrix.rows, 32, Extremes{}, of_strip, [](Extremes a, Extremes b) {
            return Extremes{std::max(a.longest, b.longest), std::max(a.asymmetry, b.asymmetry),
                            a.is_exact && b.is_exact};
        });
    require(asymmetry <= 1e-3 * longest,
            "precomputed distances must be symmetric, but (i, j) and (j, i) differ by up to ",
            asymmetry);
    return is_exact;
}

/// Prim's algorithm, which stores no edge list. Of (i, j) and (j, i) it takes the lesser.
template <class T>
Array<Edge> prim(DistanceMatrix<T> matrix, const Array<double>& cores, double alpha, Job& job) {
    const Index size = matrix.rows;
    const bool is_symmetric = check_symmetry(matrix, job);  // Then no column need be read.
    Array<Edge> edges(size - 1);  // First those of the tree; then each other row's lightest to it.
    for (Id i = 1; i < size; ++i) edges[i - 1] = {infinity, 0, i};
    for (Index done = 0, newest = 0; done < size - 1; ++done) {
        job.checkpoint();
        const T* const row = matrix.values + newest * size;
        Index lightest = done;
        double least = infinity;
        for (Index i = done; i < size - 1; ++i) {
            Edge& edge = edges[i];
            const double distance =
                is_symmetric ? row[edge.b]
                             : std::min(row[edge.b], matrix.values[edge.b * size + newest]);
            const double weight =
                mutual_reachability(cores[newest], cores[edge.b], distance, alpha);
            if (weight < edge.weight) edge.weight = weight, edge.a = newest;
            if (edge.weight < least) least = edge.weight, lightest = i;
        }
        // Rotating keeps the remaining rows in order, so the matrix is read forwards.
        std::rotate(&edges[done], &edges[lightest], &edges[lightest] + 1);
        newest = edges[done].b;
    }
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
