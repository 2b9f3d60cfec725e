// Between the reduced distances that searches compare and those of the metric.
#include "base/sort.hpp"
#include "neighbors/space.hpp"

namespace starfold {

void Space::to_distances(const double* reduced, Index count, double* distances) const {
    // The same loop under each known metric, which lets the compiler vectorise it.
    const auto convert = [&] {
        for (Index i = 0; i < count; ++i) distances[i] = to_distance(reduced[i]);
    };
    if (metric_ == Metric::euclidean) return convert();
    if (metric_ == Metric::cosine) return convert();
    if (metric_ == Metric::haversine) return convert();
    convert();
}

double Space::measure(const Rows& coordinates, Index a, Index b) const {
    return with_measure([&](auto geometry) {
        return std::visit(
            [&](auto view) { return geometry.exact(view.row(a), view.row(b), periods(), dims_); },
            coordinates);
    });
}

double Space::reach_of(double distance) const {
    constexpr double margin = 1 + 1e-14, smallest = std::numeric_limits<double>::min();
    if (metric_ == Metric::cosine) {
        return distance >= 2 ? infinity : 2 * distance * margin + smallest;
    }
    if (metric_ == Metric::squared_euclidean) {
        return (distance + smallest) / unit_ / unit_ * margin;
    }
    if (metric_ == Metric::haversine && distance >= pi) return infinity;
    const double length =
        metric_ == Metric::haversine ? 2 * std::sin(distance / 2) : distance / unit_;
    return (norm_ == Norm::euclidean ? length * length : length) * margin + smallest;
}

double Space::limit_of(double distance) const {
    // Bisection on the bits, which order as the values do.
    std::uint64_t inside = 0, outside = sort_key(reach_of(distance)) + 1;
    while (outside - inside > 1) {
        const std::uint64_t middle = inside + (outside - inside) / 2;
        (to_distance(from_sort_key(middle)) <= distance ? inside : outside) = middle;
    }
    return from_sort_key(inside);
}

}  // namespace starfold
