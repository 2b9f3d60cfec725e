#include "neighbors/searcher.hpp"

#include "neighbors/nearest.hpp"

namespace starfold {

Searcher::Searcher(const Rows& points, const SearchOptions& options, Accuracy, std::uint64_t,
                   Job& job)
    : tree_(std::make_shared<KdTree>(points, options, job)) {}

void Searcher::among_themselves(VectorView<Id> rows, Index k, Job& job,
                                const NearestReport& report) const {
    const KdTree& tree = *tree_;
    std::vector<char> wanted(tree.size());
    for (const Id row : rows) wanted[row] = true;
    const Queries queries(tree,
                          job.filter<Id>(tree.size(), [&](Id i) { return wanted[tree.row(i)]; }));
    job.stage("Nearest neighbours");
    search_nearest(tree, queries, k + 1, job, [&](Id query, NearestCandidates::Found nearest) {
        std::vector<Id> found(k);
        for (Index i = 0, skipped = 0; i < k; ++i) {
            skipped |= nearest.positions[i] == query;
            found[i] = tree.row(nearest.positions[i + skipped]);
        }
        report(tree.row(query), found.data(), nearest.distances + 1);
    });
}

void Searcher::from(const Rows& points, Index k, Job& job, const NearestReport& report) const {
    const KdTree& tree = *tree_;
    const Queries queries(tree, points, job);
    job.stage("Nearest neighbours");
    search_nearest(tree, queries, k, job, [&](Id query, NearestCandidates::Found nearest) {
        std::vector<Id> found(k);
        for (Index i = 0; i < k; ++i) found[i] = tree.row(nearest.positions[i]);
        report(query, found.data(), nearest.distances);
    });
}

}  // namespace starfold
