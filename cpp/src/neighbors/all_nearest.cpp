#include "neighbors/all_nearest.hpp"

#include "base/instantiate.hpp"
#include "neighbors/own_reporter.hpp"
#include "neighbors/recall_sample.hpp"
#include "neighbors/results.hpp"

namespace starfold {
namespace {

void search_own(const KdTree& tree, const Queries& queries, Index k, Job& job,
                const NearestReport& report) {
    job.stage("Nearest neighbours");
    search_candidates(tree, queries, k + 1, job,
                      [&](NearestCandidates& found) { report_own(found, k, report); });
}

/// The leaves that the exact search scans for a query, on average over a few.
double leaves_per_query(const KdTree& tree, Index k, Job& job) {
    struct Counter : NearestCandidates {
        std::atomic<Index>& total;
        Counter(QueryBlock& queries, Index count, std::atomic<Index>& scans)
            : NearestCandidates(queries, count), total(scans) {}
        Mask enter(Id node, Mask lanes) {
            if (tree.node(node).is_leaf()) total.fetch_add(simd::count(lanes), relaxed);
            return lanes;
        }
    };
    constexpr Index queries = 64;
    Array<Id> positions(queries);
    for (Index i = 0; i < queries; ++i) positions[i] = (2 * i + 1) * tree.size() / (2 * queries);
    std::atomic<Index> scans{0};
    search<Counter>(tree, Queries(tree, std::move(positions)), job, k + 1, scans);
    return static_cast<double>(scans) / queries;
}

double probe_to_recall(const KdTree& tree, Index k, const ApproximateOptions& options, Job& job,
                       const NearestReport& report) {
    const LeafMoments moments(tree, job);
    RecallSample sample(tree, k, options, job);
    Effort effort = sample.effort_for(moments);
    for (int attempt = 0; attempt < 2 && std::isfinite(effort.deviations); ++attempt) {
        job.stage("Approximate neighbours");
        probe_all(tree, moments, k, effort, job, [&](Id row, const Id* ids, const double* d) {
            sample.score(row, d);
            report(row, ids, d);
        });
        if (sample.is_met()) return sample.recall();
        effort.deviations += 0.5f;
        effort.patience *= 16;
    }
    search_own(tree, Queries(tree), k, job, report);
    return 1;
}

}  // namespace

double find_approximately(const Rows& points, Index k, const ApproximateOptions& options,
                          bool only_if_faster, Job& job, const NearestReport& report) {
    require(options.recall > 0 && options.recall <= 1,
            "recall must be above 0 and at most 1, but is ", options.recall);
    const double size = row_count(points), dims = column_count(points);
    const bool is_cheap = dims <= 5 || size < 2048 || size * size * dims < 5e9;
    // Means and variances say nothing round a periodic box.
    const bool exact = options.recall == 1 || !options.search.boxsize.empty() ||
                       size <= 2048 + RecallSample::size_for(k, options.recall) ||
                       (only_if_faster && is_cheap);
    if (exact || (only_if_faster && dims <= 32)) {
        const KdTree tree(points, options.search, job);
        // Measured: at about so many leaves a query, the two searches take the same time.
        if (exact || leaves_per_query(tree, k, job) < 128 + k) {
            search_own(tree, Queries(tree), k, job, report);
            return 1;
        }
    }
    return probe_to_recall(KdTree(points, options.search, job, Cuts::oblique), k, options, job,
                           report);
}

void find_exactly(const KdTree& tree, VectorView<Id> rows, Index k, Job& job,
                  const NearestReport& report) {
    std::vector<char> wanted(tree.size());
    for (const Id row : rows) wanted[row] = true;
    const auto is_wanted = [&](Id position) { return wanted[tree.row(position)]; };
    search_own(tree, Queries(tree, job.filter<Id>(tree.size(), is_wanted)), k, job, report);
}

template <class T>
ApproximateNeighbors approximate_knn(MatrixView<T> points, Index k,
                                     const ApproximateOptions& options,
                                     const Execution& execution) {
    Job job(execution);
    require_shape(points);
    Neighbors found = allocate_neighbors(points.rows, k, points.rows - 1);
    const auto store = [&](Id row, const Id* neighbors, const double* distances) {
        std::copy_n(neighbors, k, &found.indices[row * k]);
        std::copy_n(distances, k, &found.distances[row * k]);
    };
    const double recall = find_approximately(points, k, options, false, job, store);
    return {std::move(found), recall};
}

#define INSTANTIATE(T)                                                                             \
    template ApproximateNeighbors approximate_knn(MatrixView<T>, Index, const ApproximateOptions&, \
                                                  const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
