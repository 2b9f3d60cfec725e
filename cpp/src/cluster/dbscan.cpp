#include <numeric>

#include "base/instantiate.hpp"
#include "cluster/dbscan_labels.hpp"
#include "cluster/dbscan_searches.hpp"

namespace starfold {
namespace {

Array<PointKind> classify(const KdTree& tree, double limit, const DbscanOptions& options,
                          Job& job) {
    job.stage("Core points");
    CoreSearch::Weights weights;
    weights.needed = weights.enough = core_weight(options.min_samples);
    if (options.weights.size > 0) {
        weights.by_position.resize(tree.size());
        weights.by_node.assign(tree.node_count(), 0.0);
        const auto of_leaf = [&](Id node, Id leaf) {
            for (Id i = leaf * leaf_size; i < leaf * leaf_size + tree.points_in(leaf); ++i) {
                weights.by_node[node] += weights.by_position[i] = options.weights[tree.row(i)];
            }
        };
        tree.summarize(job, 4, of_leaf, [&](Id node, Id left, Id right) {
            weights.by_node[node] = weights.by_node[left] + weights.by_node[right];
        });
        for (const double weight : options.weights) weights.enough -= std::min(weight, 0.0);
    }
    Array<PointKind> kinds(tree.size());
    search<CoreSearch>(tree, Queries(tree), job, limit, weights, kinds);
    return kinds;
}

Cores mark_cores(const KdTree& tree, const Array<PointKind>& kinds, Job& job) {
    Cores cores{Array<Mask>(tree.leaf_count()), Array<Mask>(tree.size()),
                Array<std::atomic<Id>>(tree.node_count())};
    tree.summarize(
        job, 1,
        [&](Id node, Id leaf) {
            Mask mask = 0;
            for (int i = 0; i < tree.points_in(leaf); ++i) {
                mask |= Mask{kinds[leaf * leaf_size + i] == PointKind::core} << i;
            }
            cores.of_leaf[leaf] = mask;
            cores.delegates[node].store(mask ? Cores::mixed : Cores::none, relaxed);
        },
        [&](Id node, Id left, Id right) {
            const bool empty =
                cores.delegates[left] == Cores::none && cores.delegates[right] == Cores::none;
            cores.delegates[node].store(empty ? Cores::none : Cores::mixed, relaxed);
        });
    return cores;
}

/// Floods each group of a leaf's core points from its first, with the leaf as the block's queries.
void link_within_leaf(QueryBlock& block, Id leaf, double limit, Cores& cores, UnionFind& clusters) {
    const Id first = leaf * leaf_size;
    Id positions[leaf_size];
    std::iota(positions, positions + leaf_size, first);
    block.load(block.tree().points(), positions, block.tree().points_in(leaf));
    FixedRadiusSearch(block, limit).start();
    for (Mask left = cores.of_leaf[leaf]; left;) {
        Mask group = simd::bit(simd::lowest(left));
        for (Mask front = group; front && (left &= ~group); group |= front) {
            const VectorView<Hit> hits = block.scan(leaf, std::exchange(front, 0));
            for (const Hit& hit : hits) {
                front |= block.confirm(leaf, hit, hit.points & left & ~front, limit);
            }
        }
        simd::for_bits(group, [&](int i) {
            cores.groups[first + i] = group;
            clusters.attach(first + i, first + simd::lowest(group));
        });
    }
}

DbscanResult cluster(const KdTree& tree, const DbscanOptions& options, Job& job) {
    const Id size = tree.size();
    const double limit = tree.space().limit_of(options.eps);
    const Array<PointKind> kinds = classify(tree, limit, options, job);
    const auto points_of = [&](PointKind kind) {
        return Queries(tree, job.filter<Id>(size, [&](Id i) { return kinds[i] == kind; }));
    };

    job.stage("Linking");
    Cores cores = mark_cores(tree, kinds, job);
    UnionFind clusters(size, job);
    job.for_blocks(tree.leaf_count(), grain_for(leaf_size * tree.dims()), [&](Id begin, Id end) {
        QueryBlock block(tree);
        for (Id leaf = begin; leaf < end; ++leaf) {
            if (cores.of_leaf[leaf]) link_within_leaf(block, leaf, limit, cores, clusters);
        }
    });
    search<LinkSearch>(tree, points_of(PointKind::core), job, limit, cores, clusters);

    job.stage("Border points");
    Array<Id> nearest(size);
    search<NearestCoreSearch>(tree, points_of(PointKind::sparse), job, limit, &cores, nearest);

    Array<Index> sets(size);
    Array<char> is_core(size);
    job.for_each(size, light_grain, [&](Id i) {
        const Id core = kinds[i] == PointKind::core     ? i
                        : kinds[i] == PointKind::sparse ? nearest[i]
                                                        : Cores::none;
        sets[tree.row(i)] = core == Cores::none ? -1 : clusters.find(core);
        is_core[tree.row(i)] = kinds[i] == PointKind::core;
    });
    return number_clusters(std::move(sets), [&](Index row) { return is_core[row]; }, job);
}

}  // namespace

template <class T>
DbscanResult dbscan(MatrixView<T> points, const DbscanOptions& options,
                    const Execution& execution) {
    Job job(execution);
    check_options(options, points.rows);
    return cluster(KdTree(points, options.search, job), options, job);
}

template <class T>
Array<Index> dbscan_predict(const NeighborIndex& cores, VectorView<Index> core_labels,
                            MatrixView<T> queries, double eps, const Execution& execution) {
    Job job(execution);
    const KdTree& tree = cores.tree();
    check_options({eps}, tree.size());
    require_size("core_labels", core_labels.size, tree.size());
    const Queries ordered(tree, queries, job);
    job.stage("Placing");
    Array<Id> nearest(queries.rows);
    search<NearestCoreSearch>(tree, ordered, job, tree.space().limit_of(eps), nullptr, nearest);
    Array<Index> labels(queries.rows);
    job.for_each(queries.rows, light_grain, [&](Index i) {
        labels[i] = nearest[i] == Cores::none ? -1 : core_labels[tree.row(nearest[i])];
    });
    return labels;
}

#define INSTANTIATE(T)                                                                           \
    template DbscanResult dbscan(MatrixView<T>, const DbscanOptions&, const Execution&);         \
    template Array<Index> dbscan_predict(const NeighborIndex&, VectorView<Index>, MatrixView<T>, \
                                         double, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
