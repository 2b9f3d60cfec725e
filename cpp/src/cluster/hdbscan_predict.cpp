#include "base/instantiate.hpp"
#include "cluster/selection.hpp"
#include "graph/edges.hpp"
#include "neighbors/nearest.hpp"
#include "neighbors/precomputed.hpp"

namespace starfold {
namespace {

Membership allocate_membership(const HdbscanModel& model, Index fitted_rows, Index queries) {
    require_size("labels", model.labels.size, fitted_rows);
    require_size("probabilities", model.probabilities.size, fitted_rows);
    require_size("core_distances", model.core_distances.size, fitted_rows);
    require_size("inner_distances", model.inner_distances.size, model.outer_distances.size);
    require(model.min_samples >= 1 && model.min_samples <= fitted_rows,
            "min_samples must be from 1 to ", fitted_rows, ", but is ", model.min_samples);
    require_positive("alpha", model.alpha);
    return {Array<Index>(queries), Array<double>(queries)};
}

/// Places a query from neighbor(i), the distance and row of its i-th nearest fitted point.
///
/// Its core distance reaches min_samples fitted points, as if it stood in for one of them. So a
/// fitted point's lightest edge is to itself, and the answer changes smoothly as it moves away.
template <class Neighbor>
void place(const HdbscanModel& model, const Neighbor& neighbor, Index query, Membership& result) {
    const double core = neighbor(model.min_samples - 1).first;
    double lightest = infinity;
    Index anchor = -1;
    for (Index i = 0; i < model.min_samples && lightest > core; ++i) {
        const auto [distance, row] = neighbor(i);
        const double weight =
            mutual_reachability(core, model.core_distances[row], distance, model.alpha);
        if (weight < lightest) lightest = weight, anchor = row;
    }
    const Index label = anchor < 0 ? -1 : model.labels[anchor];
    require(label < model.outer_distances.size, "label ", label,
            " is not one of the model's clusters");
    const bool is_member = label >= 0 && lightest <= model.outer_distances[label];
    result.labels[query] = is_member ? label : -1;
    result.probabilities[query] =
        is_member ? std::min(model.probabilities[anchor],
                             relative_density(lightest, model.inner_distances[label]))
                  : 0;
}

}  // namespace

template <class T>
Membership hdbscan_predict(const HdbscanModel& model, const NeighborIndex& points,
                           MatrixView<T> queries, const Execution& execution) {
    Job job(execution);
    const KdTree& tree = points.tree();
    const Queries ordered(tree, queries, job);
    Membership result = allocate_membership(model, tree.size(), queries.rows);
    job.stage("Placing");
    search_nearest(tree, ordered, model.min_samples, job,
                   [&](Id query, NearestCandidates::Found nearest) {
                       const auto neighbor = [&](Index i) {
                           return Entry(nearest.distances[i], tree.row(nearest.positions[i]));
                       };
                       place(model, neighbor, query, result);
                   });
    return result;
}

template <class T>
Membership hdbscan_predict(const HdbscanModel& model, DistanceMatrix<T> distances,
                           const Execution& execution) {
    Job job(execution);
    check_distances(distances, Diagonal::keep, job);
    Membership result = allocate_membership(model, distances.cols, distances.rows);
    for_nearest_entries(distances, model.min_samples, Diagonal::keep, job,
                        [&](Index query, const Entry* nearest) {
                            place(model, [&](Index i) { return nearest[i]; }, query, result);
                        });
    return result;
}

#define INSTANTIATE(T)                                                                            \
    template Membership hdbscan_predict(const HdbscanModel&, const NeighborIndex&, MatrixView<T>, \
                                        const Execution&);                                        \
    template Membership hdbscan_predict(const HdbscanModel&, DistanceMatrix<T>, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
