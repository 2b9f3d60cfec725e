#include "starfold/trustworthiness.hpp"

#include "base/instantiate.hpp"
#include "base/subset.hpp"
#include "mds/dissimilarities.hpp"

namespace starfold {
namespace {

constexpr int lanes = simd::lanes<double>;
constexpr Index strip_rows = 48, run_length = 512;

/// A neighbour on the map, and the rows found so far that are nearer in the data.
struct Suspect {
    Index row;
    double distance;
    Index nearer = 0;

    /// Counts a run of distances, to the rows from `left` on.
    void meet(const double* distances, Index left, Index size) {
        const Index before = std::clamp<Index>(row - left, 0, size);
        Index count = 0;
        for (Index j = 0; j < before; ++j) count += distances[j] <= distance;
        for (Index j = before; j < size; ++j) count += distances[j] < distance;
        nearer += count;
    }
};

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

/// How far past k the map neighbours of these rows rank in the data, added up.
double excess_rank(const PairTable& table, const Index* rows, Index count, const Index* neighbors,
                   Index k, Job& job) {
    Array<double> run(count * run_length);
    std::vector<Suspect> suspects;
    for (Index i = 0; i < count; ++i) {
        // Their distances come from the same arithmetic as those that they are compared with.
        const PairTable::Strip one(table, rows[i], 1);
        for (const Index other : VectorView<Index>(neighbors + i * k, k)) {
            one.fill(other / lanes * lanes, lanes, run.data(), 0);
            suspects.push_back({other, run[other % lanes]});
        }
    }
    const PairTable::Strip strip(table, 0, count, rows);
    for (Index left = 0; left < table.columns(); left += run_length) {
        const Index size = std::min(run_length, table.columns() - left);
        strip.fill(left, simd::padded<double>(size), run.data(), run_length);
        for (Index i = 0; i < count; ++i) {
            double* const distances = &run[i * run_length];
            if (rows[i] >= left && rows[i] < left + size) distances[rows[i] - left] = NAN;
            for (Index j = 0; j < k; ++j) suspects[i * k + j].meet(distances, left, size);
        }
        job.checkpoint();
    }
    double excess = 0;
    for (const Suspect& suspect : suspects) excess += std::max<Index>(suspect.nearer + 1 - k, 0);
    return excess;
}

double judge(const PairTable& table, MatrixView<double> map, const TrustworthinessOptions& options,
             const Execution& execution, Job& job) {
    const Index size = table.rows(), k = options.neighbors;
    require(map.rows == size, "the map has ", map.rows, " rows, but the data have ", size);
    require(k >= 1 && k <= (size - 1) / 2, "n_neighbors must be at least 1 and below half of the ",
            size, " rows, but is ", k);
    require_at_least("the size of the sample", options.sample, 0);
    const Array<Index> judged =
        random_subset(size, options.sample ? options.sample : size, Random(options.seed));
    const Array<Index> neighbors = map_neighbors(map, judged, k, execution);
    job.stage("Ranking");
    const auto excess_of = [&](Index first, Index end) {
        return excess_rank(table, &judged[first], end - first, &neighbors[first * k], k, job);
    };
    const double excess = job.reduce(judged.size(), strip_rows, 0.0, excess_of, std::plus{});
    return 1 - 2 * excess / (1.0 * judged.size() * k * (2 * size - 3 * k - 1));
}

}  // namespace

template <class T>
double trustworthiness(MatrixView<T> points, MatrixView<double> map,
                       const TrustworthinessOptions& options, const Execution& execution) {
    Job job(execution);
    const Dissimilarities reduced(points, nullptr, options.search, true, job);
    return judge(reduced.table(), map, options, execution, job);
}

template <class T>
double trustworthiness(DistanceMatrix<T> distances, MatrixView<double> map,
                       const TrustworthinessOptions& options, const Execution& execution) {
    Job job(execution);
    const Dissimilarities given(distances, Diagonal::skip, job);
    return judge(given.table(), map, options, execution, job);
}

#define INSTANTIATE(Input)                                                                    \
    template double trustworthiness(Input, MatrixView<double>, const TrustworthinessOptions&, \
                                    const Execution&);
STARFOLD_FOR_EACH_INPUT(INSTANTIATE)

}  // namespace starfold
