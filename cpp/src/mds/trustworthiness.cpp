#include "starfold/trustworthiness.hpp"

#include "base/instantiate.hpp"
#include "base/subset.hpp"
#include "mds/dissimilarities.hpp"
#include "mds/neighbor_ranks.hpp"
#include "mds/screened_ranks.hpp"

namespace starfold {
namespace {

/// The k nearest others of each judged row, in any order.
Array<Index> map_neighbors(MatrixView<double> map, const Array<Index>& judged, Index k,
                           const Execution& execution) {
    const NeighborIndex index(map, {}, execution);
    const Index count = judged.size();
    if (count == map.rows) return index.nearest(k, execution).indices;
    Array<double> places(count * map.cols);
    for (Index i = 0; i < count; ++i)
        std::copy_n(map.row(judged[i]), map.cols, &places[i * map.cols]);
    const Array<Index> found =
        index.nearest(MatrixView<double>{places.data(), count, map.cols}, k + 1, execution).indices;
    Array<Index> others(count * k);
    for (Index i = 0; i < count; ++i) {
        const Index* const list = &found[i * (k + 1)];
        for (Index j = 0; j < k; ++j) others[i * k + j] = list[list[j] == judged[i] ? k : j];
    }
    return others;
}

/// `rank` takes the judged rows and their neighbours, as neighbor_ranks does.
template <class Rank>
double judge(Index size, MatrixView<double> map, const TrustworthinessOptions& options,
             const Execution& execution, Job& job, const Rank& rank) {
    const Index k = options.neighbors;
    require(map.rows == size, "the map has ", map.rows, " rows, but the data have ", size);
    require(k >= 1 && k <= (size - 1) / 2, "n_neighbors must be at least 1 and below half of the ",
            size, " rows, but is ", k);
    require_at_least("the size of the sample", options.sample, 0);
    const Array<Index> judged =
        random_subset(size, options.sample ? options.sample : size, Random(options.seed));
    const Array<Index> neighbors = map_neighbors(map, judged, k, execution);
    job.stage("Ranking");
    double excess = 0;
    for (const Index nearer : rank(judged, neighbors)) excess += std::max<Index>(nearer + 1 - k, 0);
    return 1 - 2 * (excess / neighbors.size()) / (2 * size - 3 * k - 1);
}

}  // namespace

template <class T>
double trustworthiness(MatrixView<T> points, MatrixView<double> map,
                       const TrustworthinessOptions& options, const Execution& execution) {
    Job job(execution);
    const Space space(points, options.search, job);
    const Coordinates own = space.embed(points, job);
    return judge(points.rows, map, options, execution, job, [&](const auto&... lists) {
        if (suits_screening(space)) return screened_ranks(space, own.rows, lists..., job);
        return neighbor_ranks(PairTable(own.rows, own.rows, space, true, job), lists..., job);
    });
}

template <class T>
double trustworthiness(DistanceMatrix<T> distances, MatrixView<double> map,
                       const TrustworthinessOptions& options, const Execution& execution) {
    Job job(execution);
    const Dissimilarities given(distances, Diagonal::skip, job);
    return judge(distances.rows, map, options, execution, job, [&](const auto&... lists) {
        return neighbor_ranks(given.table(), lists..., job);
    });
}

#define INSTANTIATE(Input)                                                                    \
    template double trustworthiness(Input, MatrixView<double>, const TrustworthinessOptions&, \
                                    const Execution&);
STARFOLD_FOR_EACH_INPUT(INSTANTIATE)

}  // namespace starfold
