#include "neighbors/precomputed.hpp"

#include "base/instantiate.hpp"
#include "base/select.hpp"
#include "base/sort.hpp"
#include "neighbors/results.hpp"

namespace starfold {
namespace {

/// A limit that at least k of the values are within, and few more. It selects among their leading
/// 31 bits, which order as the values do, also when read as floats.
template <class T>
double limit_for(const T* values, Index size, Index k, Array<float>& room) {
    if (size <= k) return infinity;
    room.resize(3 * (size + select_padding));
    for (Index i = 0; i < size; ++i) {
        const std::uint32_t leading = sort_key(values[i]) >> 33;
        std::memcpy(&room[i], &leading, sizeof leading);
    }
    const float kth = kth_smallest(room.data(), size, k, &room[size + select_padding]);
    std::uint32_t leading;
    std::memcpy(&leading, &kth, sizeof kth);
    return from_sort_key(std::min(std::uint64_t{leading + 1} << 33, sort_key(infinity)));
}

/// The k smallest of some entries. Ties can bring a whole row within any limit, so it sorts a few
/// at a time.
class SmallestEntries {
public:
    explicit SmallestEntries(Index k)
        : best_(k),
          columns_(2 * k + 32),
          order_(columns_.size()),
          distances_(columns_.size() + select_padding) {}

    void offer(Entry entry) {
        if (!(entry < worst_)) return;
        put(entry);
        if (count_ < Index(columns_.size())) return;
        take();
        for (const Entry& kept : best_) put(worst_ = kept);
    }

    /// In order, and filled up with (infinity, -1). It starts anew.
    const Entry* take() {
        argsort(distances_.data(), columns_.data(), count_, order_.data());
        for (Index i = 0; i < Index(best_.size()); ++i) {
            best_[i] = i < count_ ? Entry(distances_[order_[i]], columns_[order_[i]])
                                  : Entry(infinity, -1);
        }
        count_ = 0, worst_ = beyond_all;
        return best_.data();
    }

private:
    static constexpr Entry beyond_all{infinity, max_rows};

    void put(Entry entry) { distances_[count_] = entry.first, columns_[count_++] = entry.second; }

    std::vector<Entry> best_;
    Array<Id> columns_, order_;
    Array<double> distances_;
    Index count_ = 0;
    Entry worst_ = beyond_all;
};

}  // namespace

template <class T>
void check_distances(DistanceMatrix<T> matrix, Diagonal diagonal, Job& job) {
    require_rows(matrix.rows);
    require_rows(matrix.cols);
    require(diagonal == Diagonal::keep || matrix.rows == matrix.cols,
            "precomputed distances must be square, but are ", matrix.rows, " x ", matrix.cols);
    require(!matrix.offsets || (matrix.offsets[0] == 0 &&
                                std::is_sorted(matrix.offsets, matrix.offsets + matrix.rows + 1)),
            "the offsets of a sparse matrix must ascend from 0");
    job.for_each(matrix.rows, row_grain(matrix), [&](Index row) {
        const Index first = row_start(matrix, row), end = row_start(matrix, row + 1);
        Index negative = 0, stray = 0;
        for (Index i = first; i < end; ++i) negative += !(matrix.values[i] >= 0);
        for (Index i = first; i < end && matrix.offsets; ++i) {
            stray += matrix.columns[i] < 0 || matrix.columns[i] >= matrix.cols;
        }
        require(negative == 0, "Negative values in data: row ", row,
                " of the precomputed distances has ", negative, " below zero or NaN");
        require(stray == 0, "row ", row, " of the sparse matrix has a column out of range");
    });
}

template <class T>
void for_nearest_entries(DistanceMatrix<T> matrix, Index k, Diagonal diagonal, Job& job,
                         const std::function<void(Index, const Entry*)>& report) {
    job.for_blocks(matrix.rows, row_grain(matrix), [&](Index begin, Index end) {
        Array<float> room;
        SmallestEntries smallest(k);
        for (Index row = begin; row < end; ++row) {
            const Index first = row_start(matrix, row), size = row_start(matrix, row + 1) - first;
            // A sparse row may hold its diagonal more than once.
            const Index skipped =
                diagonal == Diagonal::keep ? 0
                : !matrix.offsets
                    ? 1
                    : std::count(matrix.columns + first, matrix.columns + first + size, row);
            const double limit = limit_for(matrix.values + first, size, k + skipped, room);
            for_entries_within(matrix, row, diagonal, limit, [&](Id column, double distance) {
                smallest.offer({distance, column});
            });
            report(row, smallest.take());
        }
    });
}

template <class T>
void validate(DistanceMatrix<T> matrix, Diagonal diagonal, const Execution& execution) {
    Job job(execution);
    check_distances(matrix, diagonal, job);
}

template <class T>
Neighbors nearest(DistanceMatrix<T> matrix, Index k, Diagonal diagonal,
                  const Execution& execution) {
    Job job(execution);
    check_distances(matrix, diagonal, job);
    Neighbors result =
        allocate_neighbors(matrix.rows, k, matrix.cols - (diagonal == Diagonal::skip));
    for_nearest_entries(matrix, k, diagonal, job, [&](Index row, const Entry* best) {
        require(best[k - 1].second >= 0, k, " neighbors per sample are required, but row ", row,
                " of the sparse distances has fewer");
        for (Index i = 0; i < k; ++i) {
            std::tie(result.distances[row * k + i], result.indices[row * k + i]) = best[i];
        }
    });
    return result;
}

template <class T>
NeighborGraph within(DistanceMatrix<T> matrix, const RadiusOptions& options, Diagonal diagonal,
                     const Execution& execution) {
    Job job(execution);
    check_radii(options, matrix.rows);
    check_distances(matrix, diagonal, job);
    NeighborGraph graph;
    graph.offsets.assign(matrix.rows + 1, 0);
    job.for_each(matrix.rows, row_grain(matrix), [&](Index row) {
        Index count = 0;
        for_entries_within(matrix, row, diagonal, options.radius_of(row),
                           [&](Id, double) { ++count; });
        graph.offsets[row + 1] = count;
    });
    allocate_edges(graph);
    job.for_each(matrix.rows, row_grain(matrix), [&](Index row) {
        Index next = graph.offsets[row];
        for_entries_within(matrix, row, diagonal, options.radius_of(row),
                           [&](Id column, double distance) {
                               graph.indices[next] = column;
                               graph.distances[next++] = distance;
                           });
    });
    sort_edges(graph, options, job);
    return graph;
}

#define INSTANTIATE(T)                                                                  \
    template void check_distances(DistanceMatrix<T>, Diagonal, Job&);                   \
    template void for_nearest_entries(DistanceMatrix<T>, Index, Diagonal, Job&,         \
                                      const std::function<void(Index, const Entry*)>&); \
    template void validate(DistanceMatrix<T>, Diagonal, const Execution&);              \
    template Neighbors nearest(DistanceMatrix<T>, Index, Diagonal, const Execution&);   \
    template NeighborGraph within(DistanceMatrix<T>, const RadiusOptions&, Diagonal,    \
                                  const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
