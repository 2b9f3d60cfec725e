// The work is in reduced distances, which order the edges as the true ones do.
#include "graph/few_points.hpp"

#include "linalg/dense.hpp"
#include "neighbors/space.hpp"

namespace starfold {
namespace {

using simd::Doubles;
constexpr int most_samples = 16;

/// Below 8 axes, Geometry::exact adds them one by one, and so these are its very bits.
template <class G, class T>
Dense<double> tabulate(G, MatrixView<T> points, const double* periods) {
    const Index size = points.rows, dims = points.cols, end = simd::padded<double>(size);
    Array<double> columns(dims * end);
    for (Index axis = 0; axis < dims; ++axis) {
        for (Index i = 0; i < end; ++i)
            columns[axis * end + i] = points.row(std::min(i, size - 1))[axis];
    }
    Dense<double> table(size, end);
    for (Index i = 0; i < size; ++i) {
        double* const row = table.row(i);
        for (Index axis = 0; axis < dims; ++axis) {
            const double* const column = &columns[axis * end];
            const Doubles x = simd::broadcast(column[i]);
            for (Index j = 0; j < end; j += double_lanes) {
                const Doubles gap = G::gap(x, simd::load(column + j), periods[axis]);
                simd::store(row + j, G::add(axis ? simd::load(row + j) : Doubles{}, gap));
            }
        }
    }
    return table;
}

/// The k-th smallest of each column. Every value sinks through the k smallest so far.
template <int Depth>
Array<double> kth_of_columns(const Dense<double>& table, Index k) {
    if constexpr (Depth < most_samples) {
        if (k > Depth) return kth_of_columns<Depth + 4>(table, k);
    }
    Array<double> kth(table.cols);
    for (Index j = 0; j < table.cols; j += double_lanes) {
        Doubles least[Depth];
        STARFOLD_UNROLLED_FOR (Doubles& values : least) values = simd::broadcast(infinity);
        for (Index i = 0; i < table.rows; ++i) {
            Doubles sinking = simd::load(table.row(i) + j);
            STARFOLD_UNROLLED_FOR (Doubles& values : least) {
                sinking = simd::max(std::exchange(values, simd::min(values, sinking)), sinking);
            }
        }
        STARFOLD_UNROLLED_FOR (int rank = 0; rank < Depth; ++rank) {
            if (rank == k - 1) simd::store(&kth[j], least[rank]);
        }
    }
    return kth;
}

Array<Edge> grow_from_first(const Dense<double>& table, const Array<double>& cores) {
    const Index size = table.rows, end = table.cols;
    // A point in the tree has an infinite floor. Sources are doubles, to share the vectors.
    Array<double> floors(cores), offers(end, infinity), sources(end, 0.0);
    std::fill(floors.begin() + size, floors.end(), infinity);
    Array<Edge> edges(size - 1);
    Id newest = 0;
    for (Edge& edge : edges) {
        floors[newest] = infinity;
        const Doubles core = simd::broadcast(cores[newest]), self = simd::broadcast<double>(newest);
        const double* const row = table.row(newest);
        Doubles least = simd::broadcast(infinity), firsts = {};
        for (Index j = 0; j < end; j += double_lanes) {
            const Doubles weight = simd::max(simd::load(row + j), core),
                          old = simd::load(&offers[j]);
            const Doubles offer = simd::max(simd::min(weight, old), simd::load(&floors[j]));
            simd::store(&sources[j], offer < old ? self : simd::load(&sources[j]));
            simd::store(&offers[j], offer);
            firsts = offer < least ? simd::broadcast<double>(j) : firsts;
            least = simd::min(offer, least);
        }
        const double weight =
            simd::fold<double>(least, [](auto a, auto b) { return simd::min(a, b); });
        const int lane = simd::lowest(simd::at_most(least, simd::broadcast(weight)));
        newest = static_cast<Id>(firsts[lane]) + lane;
        edge = {weight, static_cast<Id>(sources[newest]), newest};
    }
    return edges;
}

}  // namespace

bool are_few(const Rows& points, const SpanningTreeOptions& options) {
    return row_count(points) <= 256 && column_count(points) < 8 && options.alpha == 1 &&
           options.min_samples <= most_samples && options.search.metric != Metric::minkowski &&
           options.search.method == SearchMethod::automatic;
}

UnsortedTree tree_of_few(const Rows& points, const SpanningTreeOptions& options, Job& job) {
    const Space space(points, options.search, job);
    const Coordinates coordinates = space.embed(points, job);
    const Dense<double> table = space.with_geometry([&](auto geometry) {
        return std::visit([&](auto view) { return tabulate(geometry, view, space.periods()); },
                          coordinates.rows);
    });
    Array<double> cores = options.min_samples == 1 ? Array<double>(table.cols, 0.0)
                                                   : kth_of_columns<4>(table, options.min_samples);
    Array<Edge> edges = grow_from_first(table, cores);
    for (Edge& edge : edges) edge.weight = space.to_distance(edge.weight);
    cores.resize(table.rows);
    space.to_distances(cores.data(), cores.size(), cores.data());
    return {std::move(edges), std::move(cores)};
}

}  // namespace starfold
