#include "base/instantiate.hpp"
#include "centers/distance.hpp"
#include "cluster/hierarchy.hpp"
#include "hierarchy/center_tree.hpp"
#include "hierarchy/constrained.hpp"
#include "hierarchy/distance_merging.hpp"
#include "hierarchy/nearest_chain.hpp"
#include "neighbors/kd_split.hpp"

namespace starfold {
namespace {

/// The hierarchy of merges whose weights are squared heights, in a frame of this scale.
Array<Merge> from_squares(Array<Edge> edges, double scale, Job& job) {
    for (Edge& edge : edges) edge.weight = std::sqrt(edge.weight) / scale;
    return merge_along(edges, job);
}

Frame frame_for_centers(const Rows& points, const SearchOptions& search, Job& job) {
    require(search.is_plain(),
            "Ward, centroid and median linkage need the plain Euclidean metric, with no boxsize");
    return exact_frame(points, job);
}

/// With many columns or few rows no tree helps, and measuring each pair only once is worth a
/// bounded table. Ward's rounds measure many at a time, so they gain less by it.
bool table_pays(Index rows, Index dims, Linkage method) {
    const double allowed = std::max(32.0 * rows * dims, method == Linkage::ward ? 0x1p28 : 0x1p31);
    return (dims >= 48 || rows <= 2 * leaf_size + 8 * dims) && Triangle::bytes(rows) <= allowed;
}

/// The chain reads all the points for each, on one thread: they must be narrow, or fit its cache.
bool chain_pays(Index rows, Index dims) { return dims <= 16 || rows * dims <= 1 << 17; }

/// Calls merge(rows) with the rows in a kd-tree's order. Groups that merge are then close in every
/// row of distances, and have few others between them, whose distances lie down a column.
template <class MergeRows>
Array<Edge> in_tree_order(const Rows& points, Job& job, const MergeRows& merge) {
    if (row_count(points) <= 4 * leaf_size) return merge(points);
    Triangle::require_room(row_count(points));
    Array<KdTree::Node> nodes;
    Array<Id> order;
    split_into_leaves(points, nodes, order, job);
    const auto merge_moved = [&](auto view) {
        Array<std::decay_t<decltype(*view.data)>> moved(view.rows * view.cols);
        job.for_each(view.rows, grain_for(view.cols), [&](Index i) {
            std::copy_n(view.row(order[i]), view.cols, &moved[i * view.cols]);
        });
        view.data = moved.data();
        return merge(view);
    };
    Array<Edge> edges = std::visit(merge_moved, points);
    for (Edge& edge : edges) edge = {edge.weight, order[edge.a], order[edge.b]};
    return edges;
}

template <class Geometry>
Array<Edge> merge_pairwise(const Rows& points, const Geometry& geometry, Linkage method,
                           bool by_chain, Job& job) {
    return in_tree_order(points, job, [&](const Rows& rows) {
        return by_chain ? merge_by_chain(rows, geometry, method, job)
                        : merge_by_distances({rows, geometry, job}, method, job);
    });
}

Array<Merge> link_centers(const Rows& points, const LinkageOptions& options, Job& job) {
    const Linkage method = options.method;
    const Frame frame = frame_for_centers(points, options.search, job);
    const Index rows = row_count(points), dims = frame.dims();
    const bool by_chain = method == Linkage::ward && chain_pays(rows, dims) &&
                          rows <= std::min<Index>(120 * dims, 1000);
    return from_squares(by_chain || table_pays(rows, dims, method)
                            ? merge_pairwise(points, frame, method, by_chain, job)
                            : merge_by_centers(points, frame, method, job),
                        frame.scale, job);
}

Array<Merge> link_rows(const Rows& points, const LinkageOptions& options, Job& job) {
    if (has_centers(options.method)) return link_centers(points, options, job);
    const Space space(points, options.search, job);
    const bool is_cheap = space.is_tiled() && options.search.metric != Metric::haversine;
    const bool by_chain = is_cheap && chain_pays(row_count(points), space.dims());
    return merge_along(
        merge_pairwise(space.embed(points, job).rows, space, options.method, by_chain, job), job);
}

Array<Merge> link_pairs(const Pairs& pairs, Linkage method, Job& job) {
    const double scale = scale_for_squares(checked_largest(pairs, job));
    if (method == Linkage::single) {
        Array<Edge> edges = spanning_edges(pairs, job);
        sort_by_weight(edges, job);
        return merge_along(edges, job);
    }
    const auto squaring = has_centers(method) ? std::optional(scale) : std::nullopt;
    // The chain reads half of the distances down their columns, which must be in the cache.
    Array<Edge> edges = is_reducible(method) && row_count(pairs) <= 2000
                            ? merge_by_chain(pairs, squaring, method, job)
                            : merge_by_distances({pairs, squaring, job}, method, job);
    return squaring ? from_squares(std::move(edges), scale, job) : merge_along(edges, job);
}

ConstrainedHierarchy link_along(VectorView<Index> ends, Index rows, const Measure& measure,
                                Linkage method, Job& job) {
    auto [edges, components] = connect(ends, rows, measure, job);
    return {merge_along(merge_along_edges(std::move(edges), rows, method, {}, job), job),
            components};
}

ConstrainedHierarchy link_rows_along(const Rows& points, VectorView<Index> ends,
                                     const LinkageOptions& options, Job& job) {
    const Index rows = row_count(points), dims = column_count(points);
    if (!has_centers(options.method)) {
        const Space space(points, options.search, job);
        const Coordinates coordinates = space.embed(points, job);
        const auto measure = [&](Id a, Id b) {
            return space.to_distance(space.measure(coordinates.rows, a, b));
        };
        return link_along(ends, rows, measure, options.method, job);
    }
    const Frame frame = frame_for_centers(points, options.search, job);
    Array<double> centers = rows_in_frame(points, frame, job);
    const auto measure = [&](Id a, Id b) {
        return squared_distance(&centers[a * dims], &centers[b * dims], dims, 1);
    };
    auto [edges, components] = connect(ends, rows, measure, job);
    edges = merge_along_edges(std::move(edges), rows, options.method, std::move(centers), job);
    return {from_squares(std::move(edges), frame.scale, job), components};
}

}  // namespace

template <class T>
Array<Merge> linkage(MatrixView<T> points, const LinkageOptions& options,
                     const Execution& execution) {
    if (options.method == Linkage::single) {
        return single_linkage(minimum_spanning_tree(points, {1, 1, options.search}, execution),
                              execution);
    }
    Job job(execution);
    return link_rows(points, options, job);
}

template <class T>
Array<Merge> linkage(PairDistances<T> distances, const LinkageOptions& options,
                     const Execution& execution) {
    Job job(execution);
    return link_pairs(distances, options.method, job);
}

template <class T>
ConstrainedHierarchy constrained_linkage(MatrixView<T> points, VectorView<Index> edges,
                                         const LinkageOptions& options,
                                         const Execution& execution) {
    Job job(execution);
    return link_rows_along(points, edges, options, job);
}

template <class T>
ConstrainedHierarchy constrained_linkage(PairDistances<T> distances, VectorView<Index> edges,
                                         const LinkageOptions& options,
                                         const Execution& execution) {
    Job job(execution);
    require(!has_centers(options.method), "with a connectivity, Ward, centroid and median linkage ",
            "need the rows, not precomputed distances");
    checked_largest(distances, job);
    const auto measure = [&](Id a, Id b) { return distances.values[distances.offset(a) + b]; };
    return link_along(edges, distances.rows, measure, options.method, job);
}

#define INSTANTIATE_FOR(Input)                                                     \
    template Array<Merge> linkage(Input, const LinkageOptions&, const Execution&); \
    template ConstrainedHierarchy constrained_linkage(Input, VectorView<Index>,    \
                                                      const LinkageOptions&, const Execution&);
#define INSTANTIATE(T) INSTANTIATE_FOR(MatrixView<T>) INSTANTIATE_FOR(PairDistances<T>)
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
