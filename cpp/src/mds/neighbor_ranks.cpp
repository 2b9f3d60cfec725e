#include "mds/neighbor_ranks.hpp"

namespace starfold {
namespace {

/// The neighbours' distances, by the same arithmetic as those that they are compared with.
void measure_neighbors(const PairTable& table, Index row, const Index* others, Index k,
                       double* distances) {
    constexpr int across = simd::lanes<double>;
    if (table.is_given()) {
        for (Index j = 0; j < k; ++j) distances[j] = table.given(row, others[j]);
        return;
    }
    Array<double> cells(k * across);
    PairTable::Strip(table, 0, k, others).fill(row / across * across, across, cells.data(), across);
    for (Index j = 0; j < k; ++j) distances[j] = cells[j * across + row % across];
}

/// Of a run of distances, those below `limit`; or equal to it, among the first `before`.
Index count_nearer(const double* distances, Index size, double limit, Index before) {
    before = std::clamp<Index>(before, 0, size);
    Index count = 0;
    for (Index j = 0; j < before; ++j) count += distances[j] <= limit;
    for (Index j = before; j < size; ++j) count += distances[j] < limit;
    return count;
}

}  // namespace

Array<Index> neighbor_ranks(const PairTable& table, const Array<Index>& judged,
                            const Array<Index>& neighbors, Job& job) {
    constexpr Index strip_rows = 48, run_length = 512;
    const Index k = neighbors.size() / judged.size();
    Array<Index> ranks(neighbors.size(), 0);
    Array<double> limits(neighbors.size());
    job.for_blocks(judged.size(), strip_rows, [&](Index first, Index end) {
        for (Index i = first; i < end; ++i)
            measure_neighbors(table, judged[i], &neighbors[i * k], k, &limits[i * k]);
        Array<double> run((end - first) * run_length);
        const PairTable::Strip strip(table, first, end - first, judged.data());
        for (Index left = 0; left < table.columns(); left += run_length) {
            const Index size = std::min(run_length, table.columns() - left);
            strip.fill(left, simd::padded<double>(size), run.data(), run_length);
            for (Index i = first; i < end; ++i) {
                double* const distances = &run[(i - first) * run_length];
                if (judged[i] >= left && judged[i] < left + size) distances[judged[i] - left] = NAN;
                for (Index at = i * k; at < (i + 1) * k; ++at)
                    ranks[at] += count_nearer(distances, size, limits[at], neighbors[at] - left);
            }
            job.checkpoint();
        }
    });
    return ranks;
}

}  // namespace starfold
