#include "centers/seeding.hpp"

#include <unordered_set>

#include "base/instantiate.hpp"

namespace starfold {
namespace {

void require_clusters(Index clusters, const Sample& sample) {
    require_at_least("n_clusters", clusters, 1);
    require(clusters <= sample.size(), "n_samples=", sample.size(),
            " should be >= n_clusters=", clusters);
}

}  // namespace

std::vector<Index> seed_rows(const Sample& sample, Index count, Seeding seeding,
                             const Random& random, Job& job) {
    std::vector<Index> rows;
    if (seeding == Seeding::kmeans_plus_plus) rows = kmeans_plus_plus(sample, count, random, job);
    const auto is_short = [&] { return static_cast<Index>(rows.size()) < count; };
    if (!is_short()) return rows;

    std::unordered_set<Index> taken(rows.begin(), rows.end());
    const auto offer = [&](Index row) {
        if (is_short() && taken.insert(row).second) rows.push_back(row);
    };
    for (const Index draws : {2 * count, 30 * count}) {
        for (const Index row : draw_rows(sample, random, draws)) offer(row);
        if (!is_short()) return rows;
    }
    // Only if a few rows have nearly all the weight.
    for (const Index row : counted_rows(sample.source(), count)) offer(row);
    for (Index row = 0; is_short(); ++row) offer(row);
    return rows;
}

Starts::Starts(const StartOptions& options, Index clusters, const Sample& sample, Job& job)
    : options_(options), clusters_(clusters) {
    require_clusters(clusters, sample);
    require_at_least("n_init", options.restarts, 1);
    if (!options.centers.data) return;
    require(options.centers.rows > 0 && options.centers.rows % clusters == 0 &&
                options.centers.cols == sample.dims(),
            "the first centres must be ", clusters, " x ", sample.dims(), ", but are ",
            options.centers.rows, " x ", options.centers.cols);
    sample.frame.admit(options.centers, job);
}

Index Starts::size() const {
    return options_.centers.data ? options_.centers.rows / clusters_ : options_.restarts;
}

Array<double> Starts::get(Index start, const Sample& sample, Job& job) const {
    if (options_.centers.data) {
        return {options_.centers.row(start * clusters_),
                options_.centers.row((start + 1) * clusters_)};
    }
    const Random random = Random(options_.seed).stream(start);
    return sample.copy(seed_rows(sample, clusters_, options_.seeding, random, job));
}

template <class T>
Array<Index> seed_rows(MatrixView<T> points, Index count, Seeding seeding, std::uint64_t seed,
                       VectorView<double> weights, const Execution& execution) {
    Job job(execution);
    const Sample sample = Sample::to_fit(points, weights, job);
    require_clusters(count, sample);
    const std::vector<Index> rows = seed_rows(sample, count, seeding, Random(seed).stream(0), job);
    return {rows.begin(), rows.end()};
}

#define INSTANTIATE(T)                                                            \
    template Array<Index> seed_rows(MatrixView<T>, Index, Seeding, std::uint64_t, \
                                    VectorView<double>, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
