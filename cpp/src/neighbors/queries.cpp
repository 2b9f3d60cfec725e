#include "neighbors/queries.hpp"

#include "base/sort.hpp"

namespace starfold {
namespace {

constexpr int descents = 8;

/// The leaves whose cells hold the points from `first` on. Each turn is a coin toss, so they go
/// down side by side, with no branch.
template <class T>
std::array<Id, descents> homes_of(const KdTree& tree, MatrixView<T> points, Index first) {
    std::array<Id, descents> at = {};
    for (Id leaves = 1; leaves < tree.leaf_count(); leaves *= 2) {
        for (int i = 0; i < descents; ++i) {
            const KdTree::Node& node = tree.node(at[i]);
            const T x = points.row(std::min(first + i, points.rows - 1))[node.axis];
            const Id step = 1 + (-Id{x > node.split} & (node.right - at[i] - 1));
            at[i] += -Id{!node.is_leaf()} & step;
        }
    }
    for (Id& node : at) node = tree.node(node).first_leaf;
    return at;
}

}  // namespace

Queries::Queries(const KdTree& tree, const Rows& points, Job& job)
    : points_(tree.space().embed_queries(points, job)), size_(row_count(points)), outside_(size_) {
    job.stage("Indexing");
    std::visit(
        [&](auto view) {
            job.for_blocks(size_, 256 * descents, [&](Id begin, Id end) {
                std::array<Id, descents> homes = {};
                for (Id row = begin; row < end; ++row) {
                    if (row % descents == 0) homes = homes_of(tree, view, row);
                    outside_[row] = {homes[row % descents], row,
                                     fingerprint(view.row(row), view.cols) % 256};
                }
            });
        },
        points_.rows);
    radix_sort(
        outside_,
        [](Placed query) { return static_cast<std::uint64_t>(query.home) << 8 | query.mark; }, job);
}

}  // namespace starfold
