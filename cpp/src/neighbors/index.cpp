#include "base/instantiate.hpp"
#include "neighbors/nearest.hpp"
#include "neighbors/results.hpp"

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
        std::copy_n(nearest.distances + own, k, &result.distances[start_of(query)]);
        list_others(tree, own ? query : -1, nearest.positions, k, &result.indices[start_of(query)]);
    };
    search_nearest(tree, queries, k + own, job, report, prefetch);
    return result;
}

/// Counts each query's neighbours or, once there is room for them, lists them.
struct RangeVisitor : Visitor {
    RangeVisitor(QueryBlock& queries, const RadiusOptions& reduced, Diagonal diagonal,
                 NeighborGraph& result)
        : Visitor(queries), limits(reduced), own(diagonal == Diagonal::skip), graph(result) {}

    bool counting() const { return graph.indices.empty(); }
    Id row_of(int lane) const { return own ? tree.row(block.query(lane)) : block.query(lane); }

    void start() {
        for (int lane = 0; lane < block.size(); ++lane) {
            block.set_reach(lane, limits.radius_of(row_of(lane)));
            next[lane] = counting() ? 0 : graph.offsets[row_of(lane)];
        }
    }

    void take(Id leaf, const Hit& hit) {
        const Id query = block.query(hit.lane);
        const Mask itself = own && query / leaf_size == leaf ? simd::bit(query % leaf_size) : 0;
        const double limit = limits.radius_of(row_of(hit.lane));
        const Mask within = block.confirm(leaf, hit, hit.points & ~itself, limit);
        const Index first = std::exchange(next[hit.lane], next[hit.lane] + simd::count(within));
        if (counting()) return;
        Id positions[leaf_size];
        double reduced[leaf_size];
        int count = 0;
        simd::for_bits(within, [&](int i) { positions[count++] = leaf * leaf_size + i; });
        tree.measure(block.point(hit.lane), positions, count, reduced);
        for (int i = 0; i < count; ++i) {
            graph.indices[first + i] = tree.row(positions[i]);
            graph.distances[first + i] = tree.space().to_distance(reduced[i]);
        }
    }

    void finish() {
        if (!counting()) return;
        for (int lane = 0; lane < block.size(); ++lane) {
            graph.offsets[row_of(lane) + 1] = next[lane];
        }
    }

    RadiusOptions limits;
    bool own;
    NeighborGraph& graph;
    Index next[block_size];
};

NeighborGraph find_within(const KdTree& tree, const Queries& queries, const RadiusOptions& options,
                          Diagonal diagonal, Job& job) {
    check_radii(options, queries.size());
    Array<double> each(options.radii.size);
    job.for_each(each.size(), grain_for(256),
                 [&](Index i) { each[i] = tree.space().limit_of(options.radii[i]); });
    const RadiusOptions limits{
        tree.space().limit_of(options.radius), false, {each.data(), options.radii.size}};
    NeighborGraph graph;
    graph.offsets.assign(queries.size() + 1, 0);
    job.stage("Counting neighbours");
    search<RangeVisitor>(tree, queries, job, limits, diagonal, graph);
    allocate_edges(graph);
    if (graph.indices.empty()) return graph;
    job.stage("Listing neighbours");
    search<RangeVisitor>(tree, queries, job, limits, diagonal, graph);
    sort_edges(graph, options, job);
    return graph;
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
