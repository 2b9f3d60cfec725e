// Exact distances to the points and boxes of a kd-tree.
#include "neighbors/kd_tree.hpp"

namespace starfold {
namespace {

/// Calls body(measure, view of the points).
template <class Body>
auto with_points(const KdTree& tree, const Body& body) {
    return tree.space().with_measure([&](auto geometry) {
        return std::visit([&](auto view) { return body(geometry, view); }, tree.points());
    });
}

/// Below 8 axes, Geometry::exact adds them one by one. This does the same with a point a lane.
template <class G, class T>
void measure_in_lanes(G, const double* point, MatrixView<T> points, const Id* positions,
                      Index count, const Space& space, double* reduced) {
    constexpr int width = simd::lanes<double>;
    for (Index first = 0; first < count; first += width) {
        const T* rows[width];
        for (int i = 0; i < width; ++i)
            rows[i] = points.row(positions[std::min(first + i, count - 1)]);
        simd::Doubles total = {};
        for (Index axis = 0; axis < points.cols; ++axis) {
            simd::Vector<T, width> values;
            STARFOLD_UNROLLED_FOR (int i = 0; i < width; ++i) values[i] = rows[i][axis];
            total = G::add(total, G::gap(simd::broadcast(point[axis]),
                                         __builtin_convertvector(values, simd::Doubles),
                                         space.periods()[axis]));
        }
        simd::store(reduced + first, total);
    }
}

}  // namespace

void KdTree::measure(const double* point, const Id* positions, Index count, double* reduced) const {
    with_points(*this, [&](auto geometry, auto view) {
        Index i = 0;
        if constexpr (!std::is_same_v<decltype(geometry), Minkowski>) {
            if (view.cols < 8) {
                return measure_in_lanes(geometry, point, view, positions, count, space_, reduced);
            }
            for (; i + 4 <= count; i += 4) {
                for (Index next = i + 4; next < std::min(i + 8, count) && view.cols > 16; ++next) {
                    simd::prefetch(view.row(positions[next]), std::min<Index>(view.cols, 128));
                }
                const std::array rows{view.row(positions[i]), view.row(positions[i + 1]),
                                      view.row(positions[i + 2]), view.row(positions[i + 3])};
                geometry.template exact_to_each<4>(point, rows.data(), space_.periods(), view.cols,
                                                   reduced + i);
            }
        }
        for (; i < count; ++i) {
            reduced[i] = geometry.exact(point, view.row(positions[i]), space_.periods(), view.cols);
        }
    });
}

double KdTree::measure(const double* point, Id position) const {
    return with_points(*this, [&](auto geometry, auto view) {
        return geometry.exact(point, view.row(position), space_.periods(), view.cols);
    });
}

void KdTree::prefetch_points(const Id* positions, Index count) const {
    std::visit(
        [&](auto view) {
            for (Index i = 0; i < count; ++i) {
                simd::prefetch(view.row(positions[i]), 1);
                __builtin_prefetch(view.row(positions[i] + 1) - 1);
                __builtin_prefetch(&rows_[positions[i]]);
            }
        },
        points_);
}

std::pair<double, double> KdTree::measure_box(const double* point, Id node) const {
    const int d = dims();
    std::vector<double> corners(2 * d);  // The nearest place in the box, then the farthest.
    for (int axis = 0; axis < d; ++axis) {
        const double x = point[axis], low = box(node)[axis], high = box(node)[d + axis];
        // Round a periodic box, the extremes may lie anywhere, so take no chances.
        const double period = space_.periods()[axis];
        if (std::max(x - low, high - x) > period / 2) return {0, infinity};
        corners[axis] = std::clamp(x, low, high);
        corners[d + axis] = x - low > high - x ? low : high;
    }
    return space_.with_measure([&](auto geometry) {
        return std::pair(geometry.exact(point, &corners[0], space_.periods(), d),
                         geometry.exact(point, &corners[d], space_.periods(), d));
    });
}

bool KdTree::precedes(Id a, Id b) const {
    return std::visit(
        [&](auto view) {
            return std::lexicographical_compare(view.row(a), view.row(a + 1), view.row(b),
                                                view.row(b + 1));
        },
        points_);
}

}  // namespace starfold
