#include <numeric>

#include "base/sort.hpp"
#include "graph/min_plus.hpp"
#include "neighbors/precomputed.hpp"
#include "sparse/front_tree.hpp"

namespace starfold {
namespace {

/// The order in which a sparse factorisation would eliminate the nodes. Until a separator is
/// admitted, no path crosses it, so most tiles of most rounds are infinite (Sao et al. 2020).
Array<Id> elimination_order(DistanceMatrix<double> graph, Job& job) {
    const Index size = graph.rows;
    Array<Index> cells, offsets(size + 1, 0);
    for (Index i = 0; i < size; ++i) {
        for_entries(graph, i, Diagonal::skip, [&](Index j, double weight) {
            if (weight < infinity) cells.push_back(std::max(i, j) * size + std::min(i, j));
        });
    }
    radix_sort(cells, [](std::uint64_t cell) { return cell; }, job);
    cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
    for (Index& cell : cells) ++offsets[cell / size + 1], cell %= size;
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    const Array<double> ones(cells.size(), 1.0);
    const FrontTree tree = FrontTree::of({ones.data(), size, offsets.data(), cells.data()}, job);
    Array<Id> order(size);
    for (Id node = 0; node < size; ++node) order[size - 1 - tree.number_of[node]] = node;
    return order;
}

/// Fills in the paths of at most one edge.
void start_paths(PathTable& table, DistanceMatrix<double> graph, const Array<Id>& numbers,
                 bool directed, Job& job) {
    const Index size = table.size();
    job.for_each(size, grain_for(size / 8), [&](Index node) {
        double* const row = table.distances(numbers[node]);
        std::fill_n(row, size, infinity);
        row[numbers[node]] = 0;
        for_entries(graph, node, Diagonal::keep, [&](Id target, double weight) {
            row[numbers[target]] = std::min(row[numbers[target]], weight);
        });
    });
    job.for_blocks(directed ? 0 : size, 32, [&](Index top, Index bottom) {
        for (Index j = 0; j < bottom; ++j) {
            for (Index i = std::max(top, j); i < bottom; ++i) {
                double &there = table.distances(i)[j], &back = table.distances(j)[i];
                there = back = std::min(there, back);
            }
        }
    });
    job.for_each(table.has_predecessors() ? size : 0, grain_for(size), [&](Index i) {
        for (Index j = 0; j < size; ++j) {
            const bool is_edge = i != j && table.distances(i)[j] < infinity;
            table.predecessors(i)[j] = is_edge ? table.nodes[i] : no_predecessor;
        }
    });
}

template <class T>
void restore_columns(Array<T>& cells, const Array<Id>& numbers, Job& job) {
    const Index size = numbers.size();
    job.for_each(cells.size() / size, grain_for(size), [&](Index i) {
        T* const row = &cells[i * size];
        const Array<T> by_number(row, row + size);
        for (Index node = 0; node < size; ++node) row[node] = by_number[numbers[node]];
    });
}

}  // namespace

ShortestPaths floyd_warshall(DistanceMatrix<double> graph, Index edges, const PathOptions& options,
                             Job& job) {
    const Index size = graph.rows, cells = size * size;
    const bool reorder = size > 256 && edges < cells / 32;
    PathTable table{{Array<double>(cells), Array<Id>(options.predecessors ? cells : 0)},
                    reorder ? elimination_order(graph, job) : Array<Id>(size)};
    if (!reorder) std::iota(table.nodes.begin(), table.nodes.end(), 0);
    Array<Id> numbers(size);
    for (Id i = 0; i < size; ++i) numbers[table.nodes[i]] = i;
    start_paths(table, graph, numbers, options.directed, job);
    close_paths(table, job);
    if (reorder) {
        restore_columns(table.paths.distances, numbers, job);
        restore_columns(table.paths.predecessors, numbers, job);
    }
    return std::move(table.paths);
}

}  // namespace starfold
