#include "starfold/cluster_centers.hpp"

#include "base/instantiate.hpp"
#include "neighbors/space.hpp"

namespace starfold {
namespace {

using Members = std::vector<Id>;

std::vector<Members> group_rows(Index rows, VectorView<Index> labels, VectorView<double> weights) {
    require_size("labels", labels.size, rows);
    require_size("weights", weights.size, rows);
    std::vector<Members> clusters;
    for (Id row = 0; row < rows; ++row) {
        require(labels[row] < rows, "labels must be below the number of rows");
        if (labels[row] < 0) continue;
        clusters.resize(std::max<Index>(clusters.size(), labels[row] + 1));
        clusters[labels[row]].push_back(row);
    }
    for (const Members& members : clusters) require(!members.empty(), "labels must have no gaps");
    return clusters;
}

/// Averages offsets from the heaviest member, which decides the side of a periodic box.
template <class T>
std::vector<double> mean_of(MatrixView<T> points, const Members& members,
                            VectorView<double> weights, const double* periods) {
    const T* const origin = points.row(*std::max_element(
        members.begin(), members.end(), [&](Id a, Id b) { return weights[a] < weights[b]; }));
    std::vector<double> mean(points.cols);
    double total = 0;
    for (const Id row : members) {
        total += weights[row];
        for (Index axis = 0; axis < points.cols; ++axis) {
            const double offset = static_cast<double>(points.row(row)[axis]) - origin[axis];
            mean[axis] += weights[row] *
                          Geometry<Norm::euclidean, true>::nearest_image(offset, periods[axis]);
        }
    }
    for (Index axis = 0; axis < points.cols; ++axis) mean[axis] = origin[axis] + mean[axis] / total;
    return mean;
}

Array<double> find_centroids(const Rows& points, Index columns, VectorView<Index> labels,
                             VectorView<double> weights, SearchOptions options, Job& job) {
    // Only the sphere and the box bend a mean. Under the cosine, the rows keep their lengths.
    if (options.metric != Metric::haversine) options = {Metric::euclidean, options.boxsize};
    const Space space(points, options, job);
    const Coordinates coordinates = space.embed(points, job);
    const std::vector<Members> clusters = group_rows(row_count(points), labels, weights);
    Array<double> centers(clusters.size() * columns);
    job.run(clusters.size(), [&](Index i) {
        const auto mean = [&](auto view) {
            return mean_of(view, clusters[i], weights, space.periods());
        };
        space.unembed(std::visit(mean, coordinates.rows).data(), &centers[i * columns]);
    });
    return centers;
}

Array<Index> find_medoids(const Rows& points, VectorView<Index> labels, VectorView<double> weights,
                          const SearchOptions& options, Job& job) {
    const Space space(points, options, job);
    const Coordinates coordinates = space.embed(points, job);
    const std::vector<Members> clusters = group_rows(row_count(points), labels, weights);
    job.stage("Medoids");
    Array<double> costs(labels.size, 0.0);
    const auto add_costs = [&](auto geometry, auto view) {
        job.for_each(labels.size, grain_for(labels.size / 16), [&](Index row) {
            if (labels[row] < 0) return;
            double cost = 0;
            for (const Id other : clusters[labels[row]]) {
                cost += weights[other] *
                        space.to_distance(geometry.exact(view.row(row), view.row(other),
                                                         space.periods(), view.cols));
            }
            costs[row] = cost;
        });
    };
    space.with_measure([&](auto geometry) {
        std::visit([&](auto view) { add_costs(geometry, view); }, coordinates.rows);
    });
    Array<Index> rows;
    for (const Members& members : clusters) {
        rows.push_back(*std::min_element(members.begin(), members.end(),
                                         [&](Id a, Id b) { return costs[a] < costs[b]; }));
    }
    return rows;
}

}  // namespace

template <class T>
Array<double> centroids(MatrixView<T> points, VectorView<Index> labels, VectorView<double> weights,
                        const SearchOptions& options, const Execution& execution) {
    Job job(execution);
    return find_centroids(points, points.cols, labels, weights, options, job);
}

template <class T>
Array<Index> medoids(MatrixView<T> points, VectorView<Index> labels, VectorView<double> weights,
                     const SearchOptions& options, const Execution& execution) {
    Job job(execution);
    return find_medoids(points, labels, weights, options, job);
}

#define INSTANTIATE(T)                                                                     \
    template Array<double> centroids(MatrixView<T>, VectorView<Index>, VectorView<double>, \
                                     const SearchOptions&, const Execution&);              \
    template Array<Index> medoids(MatrixView<T>, VectorView<Index>, VectorView<double>,    \
                                  const SearchOptions&, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
