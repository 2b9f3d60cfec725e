#include "neighbors/precomputed.hpp"

#include "base/instantiate.hpp"
#include "neighbors/results.hpp"

namespace starfold {

template <class T>
void check_distances(DistanceMatrix<T> matrix, Diagonal diagonal, Job& job) {
    require_rows(matrix.rows);
    require_rows(matrix.cols);
    require(diagonal == Diagonal::keep || matrix.rows == matrix.cols,
            "precomputed distances must be square, but are ", matrix.rows, " x ", matrix.cols);
    require(!matrix.offsets || (matrix.offsets[0] == 0 &&
                                std::is_sorted(matrix.offsets, matrix.offsets + matrix.rows + 1)),
            "the offsets of a sparse matrix must ascend from 0");
    job.for_each(matrix.rows, row_grain(matrix), [&](Index row) {
        const Index first = matrix.offsets ? matrix.offsets[row] : row * matrix.cols;
        const Index end = matrix.offsets ? matrix.offsets[row + 1] : first + matrix.cols;
        Index negative = 0, stray = 0;
        for (Index i = first; i < end; ++i) negative += !(matrix.values[i] >= 0);
        for (Index i = first; i < end && matrix.offsets; ++i) {
            stray += matrix.columns[i] < 0 || matrix.columns[i] >= matrix.cols;
        }
        require(negative == 0, "Negative values in data: row ", row,
                " of the precomputed distances has ", negative, " below zero or NaN");
        require(stray == 0, "row ", row, " of the sparse matrix has a column out of range");
    });
}

template <class T>
void validate(DistanceMatrix<T> matrix, Diagonal diagonal, const Execution& execution) {
    Job job(execution);
    check_distances(matrix, diagonal, job);
}

template <class T>
Neighbors nearest(DistanceMatrix<T> matrix, Index k, Diagonal diagonal,
                  const Execution& execution) {
    Job job(execution);
    check_distances(matrix, diagonal, job);
    Neighbors result =
        allocate_neighbors(matrix.rows, k, matrix.cols - (diagonal == Diagonal::skip));
    for_nearest_entries(matrix, k, diagonal, job, [&](Index row, const Entry* best) {
        require(best[k - 1].second >= 0, k, " neighbors per sample are required, but row ", row,
                " of the sparse distances has fewer");
        for (Index i = 0; i < k; ++i) {
            std::tie(result.distances[row * k + i], result.indices[row * k + i]) = best[i];
        }
    });
    return result;
}

template <class T>
NeighborGraph within(DistanceMatrix<T> matrix, const RadiusOptions& options, Diagonal diagonal,
                     const Execution& execution) {
    Job job(execution);
    check_radii(options, matrix.rows);
    check_distances(matrix, diagonal, job);
    NeighborGraph graph;
    graph.offsets.assign(matrix.rows + 1, 0);
    job.for_each(matrix.rows, row_grain(matrix), [&](Index row) {
        Index count = 0;
        const double radius = options.radius_of(row);
        for_entries(matrix, row, diagonal, [&](Id, double d) { count += d <= radius; });
        graph.offsets[row + 1] = count;
    });
    allocate_edges(graph);
    job.for_each(matrix.rows, row_grain(matrix), [&](Index row) {
        Index next = graph.offsets[row];
        for_entries(matrix, row, diagonal, [&](Id column, double distance) {
            if (distance > options.radius_of(row)) return;
            graph.indices[next] = column;
            graph.distances[next++] = distance;
        });
    });
    sort_edges(graph, options, job);
    return graph;
}

#define INSTANTIATE(T)                                                                \
    template void check_distances(DistanceMatrix<T>, Diagonal, Job&);                 \
    template void validate(DistanceMatrix<T>, Diagonal, const Execution&);            \
    template Neighbors nearest(DistanceMatrix<T>, Index, Diagonal, const Execution&); \
    template NeighborGraph within(DistanceMatrix<T>, const RadiusOptions&, Diagonal,  \
                                  const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
