#include "base/instantiate.hpp"
#include "manifold/map_input.hpp"
#include "manifold/precomputed_lists.hpp"
#include "neighbors/nearest.hpp"

namespace starfold {

struct MappedRows {
    Array<Id> twins;  ///< The lowest row that is identical to each.
    Array<Index> first_rows;
    std::unique_ptr<const KdTree> tree = {};  ///< Of the distinct points, unless precomputed.
};

namespace {

template <class T>
void link(const MappedRows& mapped, MatrixView<T> queries, NewRowLinks& links, Job& job) {
    require(mapped.tree != nullptr, "the map was fitted to distances, but these are points");
    NearLists& lists = links.lists;
    const KdTree& tree = *mapped.tree;
    const Queries placed(tree, queries, job);
    job.stage("Nearest neighbours");
    search_nearest(tree, placed, lists.k, job, [&](Id row, NearestCandidates::Found nearest) {
        lists.set(row, nearest.positions, nearest.distances, lists.k);
        Id* const ids = &lists.ids[row * lists.k];
        for (Index i = 0; i < lists.k; ++i) ids[i] = mapped.first_rows[tree.row(ids[i])];
        links.matches[row] = nearest.distances[0] == 0 ? ids[0] : -1;
    });
}

template <class T>
void link(const MappedRows& mapped, DistanceMatrix<T> queries, NewRowLinks& links, Job& job) {
    check_distances(queries, Diagonal::keep, job);
    require_size("each row of distances", queries.cols, mapped.twins.size());
    job.for_each(queries.rows, row_grain(queries), [&](Index row) {
        const auto near = near_entries(queries, row, mapped.twins, -1, links.lists.k, {});
        require(!near.empty(), "row ", row, " has no finite distance to a fitted row");
        set_entries(links.lists, row, near);
        links.matches[row] = near[0].first == 0 ? near[0].second : -1;
    });
}

}  // namespace

template <class T>
MapIndex::MapIndex(MatrixView<T> points, const MapSearchOptions& options,
                   const Execution& execution) {
    Job job(execution);
    const MapNeighbors rows{DistinctRows::of(points, options.search, job)};
    auto mapped = std::make_shared<MappedRows>(MappedRows{rows.twins(), rows.distinct.first_rows});
    mapped->tree =
        std::make_unique<KdTree>(rows.distinct.select(points, job).rows, options.search, job);
    mapped_ = std::move(mapped);
}

MapIndex::MapIndex(VectorView<Id> twins) {
    require_rows(twins.size);
    auto mapped = std::make_shared<MappedRows>(MappedRows{{twins.begin(), twins.end()}, {}});
    for (Index row = 0; row < twins.size; ++row) {
        require(twins[row] >= 0 && twins[row] <= row && twins[twins[row]] == twins[row],
                "twins must hold the lowest row that is identical to each, but row ", row, " has ",
                twins[row]);
        if (twins[row] == row) mapped->first_rows.push_back(row);
    }
    mapped_ = std::move(mapped);
}

Index MapIndex::rows() const { return mapped_->twins.size(); }

NewRowLinks link_new_rows(const MapIndex& index, const MapInput& queries, Index k, Job& job) {
    require_at_least("the number of neighbours", k, 1);
    const MappedRows& mapped = index.mapped();
    const Index rows = rows_in(queries);
    require_rows(rows);
    NewRowLinks links{NearLists(rows, std::min<Index>(k, mapped.first_rows.size())),
                      Array<Id>(rows)};
    std::visit([&](auto view) { link(mapped, view, links, job); }, queries);
    return links;
}

#define INSTANTIATE(T) \
    template MapIndex::MapIndex(MatrixView<T>, const MapSearchOptions&, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
