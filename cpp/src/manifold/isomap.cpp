#include "starfold/isomap.hpp"

#include "base/instantiate.hpp"
#include "base/subset.hpp"
#include "graph/paths.hpp"
#include "graph/renumbering.hpp"
#include "manifold/centered_squares.hpp"
#include "manifold/neighborhood.hpp"
#include "manifold/scaling.hpp"

namespace starfold {
namespace {

void check_options(const IsomapOptions& options, Index rows) {
    check_options(options.scaling);
    if (options.radius) require_at_least("radius", *options.radius, 0);
    if (!options.n_landmarks) {
        return require_memory(8.0 * rows * rows, message("the geodesics between ", rows, " rows"),
                              "set n_landmarks, to 200 say, for memory linear in the rows");
    }
    require(*options.n_landmarks > options.scaling.n_components, "n_landmarks must be above ",
            "n_components (", options.scaling.n_components, "), but is ", *options.n_landmarks);
    require(options.path_method != PathMethod::floyd_warshall,
            "Floyd and Warshall's method finds all pairs, so it does not apply with n_landmarks");
    require_memory(4.0 * rows * std::min(*options.n_landmarks, rows),
                   "the geodesics to the landmarks", "lower n_landmarks");
}

/// The bridged graph on the rows, each edge one way only. A copy hangs from its first row by an
/// edge of length zero.
NeighborGraph graph_of_rows(const Neighborhood& near, Job& job) {
    const Array<Index>& first_rows = near.distinct.first_rows;
    const Array<Id>& points = near.distinct.points;
    const Index rows = points.size();
    const SparseView links = view_of(near.graph);
    Array<Index> offsets(rows + 1, 0), columns(edge_count(links));
    Array<Edge> added;
    for (Id row = 0; row < rows; ++row) {
        const Id first = first_rows[points[row]];
        offsets[row + 1] = first == row ? links.offsets[points[row] + 1] : offsets[row];
        if (first != row) added.push_back({0, row, first});
    }
    job.for_each(columns.size(), light_grain,
                 [&](Index i) { columns[i] = first_rows[links.columns[i]]; });
    for (const auto& [length, a, b] : near.bridges) {
        added.push_back({length, Id(first_rows[a]), Id(first_rows[b])});
    }
    return with_edges({links.values, rows, offsets.data(), columns.data()}, added, job);
}

/// No geodesic is more than twice the longest from one row.
double unit_of(const double* from_one_row, Index rows) {
    return unit_near(*std::max_element(from_one_row, from_one_row + rows));
}

/// Returns the positions of the rows.
Array<double> scale_all_pairs(IsomapResult& map, SparseView graph, const IsomapOptions& options,
                              const Execution& execution, Job& job) {
    const Index rows = graph.size;
    map.geodesics = shortest_path({graph.values, rows, rows, graph.offsets, graph.columns},
                                  {options.path_method, false}, execution)
                        .distances;
    const MatrixView<double> table{map.geodesics.data(), rows, rows};
    map.scaling = find_axes(table, unit_of(table.data, rows), options.scaling, job);
    return place_rows(map.scaling.view(), table, job);
}

/// Returns the unit of the geodesics.
double measure_from_landmarks(IsomapResult& map, SparseView one_way, Job& job) {
    constexpr Index batch = 32;  // Bounds the memory that the searches take, in double.
    const Index rows = one_way.size, count = map.landmarks.size();
    Renumbered local = renumber_by_patches(one_way, job);
    local.graph = both_ways(view_of(local.graph), count, job);
    Array<Index> sources(count), row_of(rows);
    for (Index i = 0; i < count; ++i) sources[i] = local.numbers[map.landmarks[i]];
    for (Index row = 0; row < rows; ++row) row_of[local.numbers[row]] = row;
    map.landmark_geodesics.resize(rows * count);
    double unit = 0;
    for (Index first = 0; first < count; first += batch) {
        job.stage("Shortest paths", first / batch, (count + batch - 1) / batch);
        const Index width = std::min(batch, count - first);
        const Array<double> found =
            dijkstra(view_of(local.graph), {&sources[first], width}, false, job).distances;
        if (first == 0) {
            for (const Index node : sources) unit = std::max(unit, found[node]);
            unit = unit_near(unit);
        }
        job.for_each(rows, grain_for(batch), [&, scale = 1 / unit](Index node) {
            float* const cells = &map.landmark_geodesics[row_of[node] * count + first];
            for (Index i = 0; i < width; ++i) cells[i] = found[i * rows + node] * scale;
        });
    }
    return unit;
}

/// Returns the positions of the rows.
Array<double> scale_by_landmarks(IsomapResult& map, SparseView graph, const IsomapOptions& options,
                                 Job& job) {
    const double unit = measure_from_landmarks(map, graph, job);
    const Index count = map.landmarks.size();
    const MatrixView<float> table{map.landmark_geodesics.data(), graph.size, count};
    Array<float> square(count * count);
    for (Index i = 0; i < count; ++i) {
        std::copy_n(table.row(map.landmarks[i]), count, &square[i * count]);
    }
    map.scaling =
        find_axes(MatrixView<float>{square.data(), count, count}, 1, options.scaling, job);
    pad_axes(map.scaling, std::min(options.scaling.n_components, graph.size), count);
    Array<double> positions = place_rows(map.scaling.view(), table, job);
    map.scaling.unit = unit;
    for (double& value : map.scaling.eigenvalues) value = value * unit * unit;
    for (double& value : positions) value *= unit;
    return positions;
}

IsomapResult embed(Neighborhood near, const IsomapOptions& options, const Execution& execution) {
    Job job(execution);
    const NeighborGraph graph = graph_of_rows(near, job);
    near.graph = {};
    auto& [first_rows, points] = near.distinct;
    IsomapResult map;
    if (options.n_landmarks) {
        map.landmarks =
            random_subset(first_rows.size(), *options.n_landmarks, Random(options.seed));
        for (Index& landmark : map.landmarks) landmark = first_rows[landmark];
    }
    Array<double> positions = options.n_landmarks
                                  ? scale_by_landmarks(map, view_of(graph), options, job)
                                  : scale_all_pairs(map, view_of(graph), options, execution, job);
    // Floyd and Warshall's sums may round differently for a copy.
    const Index width = map.scaling.offsets.size();
    for (Index i = 0; i < Index(positions.size()); ++i) {
        positions[i] = positions[first_rows[points[i / width]] * width + i % width];
    }
    set_embedding(map.scaling, std::move(positions));
    map.distinct_rows = std::move(first_rows);
    map.twins = std::move(points);
    map.component_sizes = std::move(near.component_sizes);
    return map;
}

}  // namespace

template <class T>
IsomapResult isomap(MatrixView<T> points, const IsomapOptions& options,
                    const Execution& execution) {
    check_options(options, points.rows);
    return embed(find_neighborhood(points, options.neighborhood, execution, options.radius),
                 options, execution);
}

template <class T>
IsomapResult isomap(DistanceMatrix<T> distances, const IsomapOptions& options,
                    const Execution& execution) {
    check_options(options, distances.rows);
    return embed(find_neighborhood(distances, options.neighborhood, execution, options.radius),
                 options, execution);
}

double reconstruction_error(MatrixView<double> geodesics, VectorView<double> eigenvalues,
                            const Execution& execution) {
    Job job(execution);
    require_rows(geodesics.rows);
    require_size("each row of the geodesics", geodesics.cols, geodesics.rows);
    const double unit = unit_of(geodesics.data, geodesics.cols);
    double left = CenteredSquares{geodesics, unit}.squared_norm(job);
    for (const double value : eigenvalues) left -= std::pow(std::max(value, 0.0) / unit / unit, 2);
    return std::sqrt(std::max(left, 0.0)) / geodesics.rows * unit * unit;
}

#define INSTANTIATE(Input) \
    template IsomapResult isomap(Input, const IsomapOptions&, const Execution&);
STARFOLD_FOR_EACH_INPUT(INSTANTIATE)

}  // namespace starfold
