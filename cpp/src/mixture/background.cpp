#include "mixture/background.hpp"

#include <numeric>

#include "starfold/neighbors.hpp"

namespace starfold {
namespace {

constexpr double pi = 3.141592653589793;
constexpr double contrast = 2.5;  // An even field seldom reaches it among this many neighbours.
constexpr Index neighbor_count = 16;

}  // namespace

Array<double> background_box(Fit& fit) {
    Array<double> box = bounding_box(fit.data, fit.job);
    for (Index j = 0; j < fit.shape.dims; ++j) {
        double &low = box[j], &high = box[fit.shape.dims + j];
        if (low < high) continue;
        const double half = std::sqrt(pi / 2 * fit.regularizer.floors[j]);
        low = std::nextafter(low - half, -infinity);
        high += half;
    }
    return box;
}

Array<double> dense_rows(Fit& fit, const Array<double>& box) {
    const Index dims = fit.shape.dims, k = fit.shape.components;
    const Index wanted = std::max({32768 / dims, Index{1024}, 40 * k});
    const Index count = std::min(row_count(fit.data.points), wanted);
    const Source picked = pick_rows(fit.data, spaced_rows(fit.data, fit.total_weight, count));
    Array<double> unit(count * dims);
    for (Index i = 0; i < count; ++i) copy_row(picked.points, i, &unit[i * dims]);
    double varying = 0;
    for (Index j = 0; j < dims; ++j) {
        bool varies = false;
        for (Index i = 0; i < count; ++i) {
            unit[i * dims + j] = (unit[i * dims + j] - box[j]) / (box[dims + j] - box[j]);
            varies |= unit[i * dims + j] != unit[j];
        }
        varying += varies;
    }

    const Index near = std::min(neighbor_count, count - 1);
    const MatrixView<double> view{unit.data(), count, dims};
    const Array<double> distances = knn(view, near, {}, fit.execution).distances;
    const auto radius = [&](Index i) { return distances[(i + 1) * near - 1]; };
    // The radius of a ball that would hold that many rows, at `contrast` times the mean density.
    const double log_ball = varying / 2 * std::log(pi) - std::lgamma(varying / 2 + 1);
    const double reach = std::exp((std::log(near / (contrast * count)) - log_ball) / varying);
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](Index a, Index b) { return radius(a) < radius(b); });

    // With many columns or no groups, too few are within it; the densest then stand in.
    const Index least = std::max(count / 50, 4 * k * (dims + 1));
    Array<double> dense;
    for (Index i = 0; i < count && (i < least || radius(order[i]) <= reach); ++i) {
        dense.resize((i + 1) * dims);
        copy_row(picked.points, order[i], &dense[i * dims]);
    }
    return dense;
}

}  // namespace starfold
