#include "base/instantiate.hpp"
#include "base/union_find.hpp"
#include "cluster/dbscan_labels.hpp"
#include "neighbors/precomputed.hpp"

namespace starfold {
namespace {

/// The column of the row's nearest core point within eps, the first of several, or -1.
template <class T, class IsCore>
Id nearest_core(DistanceMatrix<T> distances, Index row, double eps, const IsCore& is_core) {
    Entry best{eps, max_rows};
    for_entries_within(distances, row, Diagonal::keep, eps, [&](Id column, double distance) {
        if (Entry(distance, column) < best && is_core(column)) best = {distance, column};
    });
    return best.second == max_rows ? -1 : best.second;
}

}  // namespace

template <class T>
DbscanResult dbscan(DistanceMatrix<T> distances, const DbscanOptions& options,
                    const Execution& execution) {
    Job job(execution);
    check_options(options, distances.rows);
    check_distances(distances, Diagonal::skip, job);
    const Index rows = distances.rows, grain = row_grain(distances);
    const auto for_neighbors = [&](Index row, const auto& body) {
        for_entries_within(distances, row, Diagonal::skip, options.eps,
                           [&](Id column, double) { body(column); });
    };
    const auto weight_of = [&](Index row) {
        return options.weights.size ? options.weights[row] : 1;
    };

    Array<char> cores(rows);
    const auto is_core = [&](Index row) { return cores[row]; };
    job.for_each(rows, grain, [&](Index row) {
        double total = weight_of(row);
        for_neighbors(row, [&](Id column) { total += weight_of(column); });
        cores[row] = total >= core_weight(options.min_samples);
    });

    UnionFind clusters(rows, job);
    job.for_each(rows, grain, [&](Id row) {
        if (!is_core(row)) return;
        for_neighbors(row, [&](Id column) {
            if (is_core(column)) clusters.join(row, column);
        });
    });

    Array<Index> sets(rows);
    job.for_each(rows, grain, [&](Id row) {
        const Id core = is_core(row) ? row : nearest_core(distances, row, options.eps, is_core);
        sets[row] = core < 0 ? -1 : clusters.find(core);
    });
    return number_clusters(std::move(sets), is_core, job);
}

template <class T>
Array<Index> dbscan_predict(DistanceMatrix<T> distances, VectorView<Index> core_labels, double eps,
                            const Execution& execution) {
    Job job(execution);
    check_options({eps}, distances.cols);
    check_distances(distances, Diagonal::keep, job);
    require_size("core_labels", core_labels.size, distances.cols);
    Array<Index> labels(distances.rows);
    job.for_each(distances.rows, row_grain(distances), [&](Index row) {
        const Id core =
            nearest_core(distances, row, eps, [&](Id i) { return core_labels[i] >= 0; });
        labels[row] = core < 0 ? -1 : core_labels[core];
    });
    return labels;
}

#define INSTANTIATE(T)                                                                       \
    template DbscanResult dbscan(DistanceMatrix<T>, const DbscanOptions&, const Execution&); \
    template Array<Index> dbscan_predict(DistanceMatrix<T>, VectorView<Index>, double,       \
                                         const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
