#include "neighbors/queries.hpp"

#include "base/sort.hpp"

namespace starfold {

Queries::Queries(const KdTree& tree, const Rows& points, Job& job)
    : points_(tree.space().embed_queries(points, job)), size_(row_count(points)), outside_(size_) {
    job.stage("Indexing");
    std::visit(
        [&](auto view) {
            job.for_each(size_, grain_for(32), [&](Id row) {
                outside_[row] = {tree.home_of(view.row(row)), row,
                                 fingerprint(view.row(row), view.cols) % 256};
            });
        },
        points_.rows);
    radix_sort(
        outside_,
        [](Placed query) { return static_cast<std::uint64_t>(query.home) << 8 | query.mark; }, job);
}

}  // namespace starfold
