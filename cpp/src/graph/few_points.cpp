// The work is in reduced distances, which order the edges as the true ones do.
#include "graph/few_points.hpp"

#include <numeric>

#include "linalg/dense.hpp"
#include "neighbors/space.hpp"

namespace starfold {
namespace {

using simd::Doubles;
constexpr int most_samples = 16, most_axes = 7;

/// The points by column. Up to `most_axes`, Geometry::exact adds the axes one by one, so that the
/// distances here are its very bits.
template <class G>
class FewPoints {
public:
    FewPoints(const Rows& coordinates, const double* periods)
        : size_(row_count(coordinates)),
          dims_(column_count(coordinates)),
          periods_(periods),
          points_(size_, dims_),
          columns_(dims_, (size_ + stride - 1) / stride * stride) {
        for (Index i = 0; i < columns_.cols; ++i) {
            if (i < size_) copy_row(coordinates, i, points_.row(i));
            for (Index axis = 0; axis < dims_; ++axis) {
                columns_.row(axis)[i] = points_.row(i < size_ ? i : 0)[axis];
            }
        }
    }

    /// The k-th smallest distance from each point, its own included. Every distance sinks through
    /// the smallest so far.
    template <int Depth = 4>
    Array<double> cores(Index k) const {
        if constexpr (Depth < most_samples) {
            if (k > Depth) return cores<Depth + 4>(k);
        }
        Array<double> kth(columns_.cols, 0.0);
        for (Index j = 0; j < size_ && k > 1; j += double_lanes) {
            Doubles least[Depth];
            STARFOLD_UNROLLED_FOR (Doubles& values : least) values = simd::broadcast(infinity);
            for (Index i = 0; i < size_; ++i) {
                Doubles sinking = measure<1>(i, j)[0];
                STARFOLD_UNROLLED_FOR (Doubles& values : least) {
                    sinking = simd::max(std::exchange(values, simd::min(values, sinking)), sinking);
                }
            }
            STARFOLD_UNROLLED_FOR (int rank = 0; rank < Depth; ++rank) {
                if (rank == k - 1) simd::store(&kth[j], least[rank]);
            }
        }
        kth.resize(size_);
        return kth;
    }

    /// Prim's algorithm. The columns shrink to the points that are not yet in the tree.
    Array<Edge> span(const Array<double>& cores) && {
        Array<double> floors(cores), offers(columns_.cols, infinity);
        floors.resize(columns_.cols, infinity);
        Array<double> sources(columns_.cols, 0.0);  // Doubles, to share the vectors.
        Array<Id> outside(size_);
        std::iota(outside.begin(), outside.end(), 0);
        Array<Edge> edges(size_ - 1);
        for (Index left = size_ - 1, place = 0; left > 0; --left) {
            const Id newest = std::exchange(outside[place], outside[left]);
            for (Index axis = 0; axis < dims_; ++axis) {
                columns_.row(axis)[place] = columns_.row(axis)[left];
            }
            offers[place] = offers[left], sources[place] = sources[left];
            floors[place] = floors[left], floors[left] = infinity;

            const Doubles core = simd::broadcast(cores[newest]),
                          self = simd::broadcast<double>(newest);
            Doubles least = simd::broadcast(infinity), firsts = {};
            for (Index j = 0; j < left;) {
                STARFOLD_UNROLLED_FOR (const Doubles distance : measure<together>(newest, j)) {
                    const Doubles old = simd::load(&offers[j]);
                    const Doubles offer = simd::max(simd::min(simd::max(distance, core), old),
                                                    simd::load(&floors[j]));
                    simd::store(&sources[j], offer < old ? self : simd::load(&sources[j]));
                    simd::store(&offers[j], offer);
                    firsts = offer < least ? simd::broadcast<double>(j) : firsts;
                    least = simd::min(offer, least);
                    j += double_lanes;
                }
            }
            const double weight =
                simd::fold<double>(least, [](auto a, auto b) { return simd::min(a, b); });
            const int lane = simd::lowest(simd::at_most(least, simd::broadcast(weight)));
            place = static_cast<Index>(firsts[lane]) + lane;
            edges[size_ - 1 - left] = {weight, static_cast<Id>(sources[place]), outside[place]};
        }
        return edges;
    }

private:
    static constexpr int together = 4, stride = together * double_lanes;

    /// From a point to some vectors of the columns.
    template <int Vectors>
    std::array<Doubles, Vectors> measure(Index point, Index first) const {
        std::array<Doubles, Vectors> totals = {};
        for (Index axis = 0; axis < dims_; ++axis) {
            const Doubles x = simd::broadcast(points_.row(point)[axis]);
            STARFOLD_UNROLLED_FOR (int v = 0; v < Vectors; ++v) {
                const Doubles others = simd::load(columns_.row(axis) + first + v * double_lanes);
                totals[v] = G::add(totals[v], G::gap(x, others, periods_[axis]));
            }
        }
        return totals;
    }

    Index size_, dims_;
    const double* periods_;
    Dense<double> points_, columns_;
};

}  // namespace

bool are_few(const Rows& points, const SpanningTreeOptions& options) {
    return row_count(points) <= (options.min_samples == 1 ? 768 : 256) &&
           column_count(points) <= most_axes && options.min_samples <= most_samples &&
           options.alpha == 1 && options.search.metric != Metric::minkowski &&
           options.search.method == SearchMethod::automatic;
}

UnsortedTree tree_of_few(const Rows& points, const SpanningTreeOptions& options, Job& job) {
    const Space space(points, options.search, job);
    UnsortedTree tree = space.with_geometry([&](auto geometry) {
        FewPoints<decltype(geometry)> few(space.embed(points, job).rows, space.periods());
        Array<double> cores = few.cores(options.min_samples);
        Array<Edge> edges = std::move(few).span(cores);
        return UnsortedTree{std::move(edges), std::move(cores)};
    });
    for (Edge& edge : tree.edges) edge.weight = space.to_distance(edge.weight);
    space.to_distances(tree.cores.data(), tree.cores.size(), tree.cores.data());
    return tree;
}

}  // namespace starfold
