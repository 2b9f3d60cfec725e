#include "base/instantiate.hpp"
#include "neighbors/nearest.hpp"
#include "neighbors/results.hpp"
#include "neighbors/within.hpp"

namespace starfold {
namespace {

/// With Diagonal::skip the queries are the tree's own points.
Neighbors find_nearest(const KdTree& tree, const Queries& queries, Index k, Diagonal diagonal,
                       Job& job) {
    const bool own = diagonal == Diagonal::skip;
    Neighbors result = allocate_neighbors(queries.size(), k, tree.size() - own);
    job.stage("Nearest neighbours");
    const auto start_of = [&](Id query) { return k * (own ? tree.row(query) : query); };
    const auto prefetch = [&](Id query) {
        simd::prefetch(&result.distances[start_of(query)], std::min<Index>(k, 32));
        simd::prefetch(&result.indices[start_of(query)], std::min<Index>(k, 32));
    };
    const auto report = [&](Id query, NearestCandidates::Found nearest) {
        const Index start = start_of(query);
        std::copy_n(nearest.distances + own, k, &result.distances[start]);
        list_others(tree, own ? query : -1, nearest.positions, k, &result.indices[start]);
    };
    search_nearest(tree, queries, k + own, job, report, prefetch);
    return result;
}

}  // namespace

template <class T>
NeighborIndex::NeighborIndex(MatrixView<T> points, const SearchOptions& options,
                             const Execution& execution) {
    Job job(execution);
    tree_ = std::make_shared<KdTree>(points, options, job);
}

Neighbors NeighborIndex::nearest(Index k, const Execution& execution) const {
    Job job(execution);
    return find_nearest(*tree_, Queries(*tree_), k, Diagonal::skip, job);
}

template <class T>
Neighbors NeighborIndex::nearest(MatrixView<T> queries, Index k, const Execution& execution) const {
    Job job(execution);
    return find_nearest(*tree_, Queries(*tree_, queries, job), k, Diagonal::keep, job);
}

NeighborGraph NeighborIndex::within(const RadiusOptions& options,
                                    const Execution& execution) const {
    Job job(execution);
    return find_within(*tree_, Queries(*tree_), options, Diagonal::skip, job);
}

template <class T>
NeighborGraph NeighborIndex::within(MatrixView<T> queries, const RadiusOptions& options,
                                    const Execution& execution) const {
    Job job(execution);
    return find_within(*tree_, Queries(*tree_, queries, job), options, Diagonal::keep, job);
}

#define INSTANTIATE(T)                                                                            \
    template NeighborIndex::NeighborIndex(MatrixView<T>, const SearchOptions&, const Execution&); \
    template Neighbors NeighborIndex::nearest(MatrixView<T>, Index, const Execution&) const;      \
    template NeighborGraph NeighborIndex::within(MatrixView<T>, const RadiusOptions&,             \
                                                 const Execution&) const;
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
