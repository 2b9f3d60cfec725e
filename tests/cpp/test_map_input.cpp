#include "manifold/map_input.hpp"

#include <map>
#include <random>

#include "expect.hpp"
#include "manifold/symmetric_graph.hpp"
#include "starfold/neighbors.hpp"

using namespace starfold;

namespace {

constexpr Index rows = 900, distinct = 800, columns = 3, k = 21;

/// The last rows are all copies of row 7.
std::vector<double> make_points() {
    std::mt19937 engine(1);
    std::vector<double> values(rows * columns);
    for (Index i = 0; i < rows * columns; ++i) {
        values[i] = i < distinct * columns ? 1e42 * engine() : values[7 * columns + i % columns];
    }
    return values;
}

void check_symmetry(const NearLists& lists, Job& job) {
    std::map<std::pair<Id, Id>, float> expected;
    for (Index i = 0; i < lists.size() * k; ++i) {
        expected[{i / k, lists.ids[i]}] += lists.distances[i];
        expected[{lists.ids[i], i / k}] += lists.distances[i];
    }
    const SymmetricGraph graph = symmetrize(lists, std::plus<float>(), job);
    EXPECT(graph.size() == lists.size() && graph.columns.size() == expected.size());
    for (Id node = 0; node < graph.size(); ++node) {
        for (Index i = graph.offsets[node]; i < graph.offsets[node + 1]; ++i) {
            EXPECT(expected.extract({node, graph.columns[i]}).mapped() == graph.weights[i]);
        }
    }
}

}  // namespace

int main() {
    const Execution execution{3};
    Job job(execution);
    const std::vector<double> values = make_points();
    const MatrixView<double> points{values.data(), rows, columns};
    const Neighbors truth = knn(MatrixView<double>{values.data(), distinct, columns}, k);

    const Neighbors all = knn(points, rows - 1);
    std::vector<double> table(rows * rows);
    for (Index i = 0; i < rows * all.k; ++i)
        table[i / all.k * rows + all.indices[i]] = all.distances[i];
    const DistanceMatrix<double> distances{table.data(), rows, rows};

    // The pile crowds other rows out of these lists.
    Neighbors saved = knn(points, k);
    MapSearchOptions given;
    given.given = {{saved.distances.data(), rows, k}, {saved.indices.data(), rows, k}};

    for (const MapNeighbors& found :
         {find_map_neighbors(points, k, {}, job), find_map_neighbors(distances, k, {}, job),
          find_map_neighbors(points, k, given, job)}) {
        const NearLists& lists = found.lists;
        EXPECT(lists.size() == distinct && found.twins().back() == 7);
        for (Index i = 0; i < distinct * k; ++i) {
            EXPECT(lists.ids[i] == truth.indices[i]);
            EXPECT(std::abs(lists.distances[i] * lists.reaches[i / k] / truth.distances[i] - 1) <
                   1e-6);
        }
        check_symmetry(lists, job);

        const NewRowLinks by_points = link_new_rows(MapIndex(points, {}), points, k, job);
        const NewRowLinks by_distances = link_new_rows(MapIndex(found.twins()), distances, k, job);
        EXPECT(by_points.matches == found.twins() && by_distances.matches == found.twins());
        EXPECT(by_points.lists.ids == by_distances.lists.ids);
    }

    const auto refuses = [&](const char* words, Index count) {
        Job fresh(execution);
        return throws<std::invalid_argument>(
            words, [&] { find_map_neighbors(points, count, given, fresh); });
    };
    EXPECT(refuses("need 22 neighbours", k + 1));
    saved.distances[0] = 1e99;
    EXPECT(refuses("nearest first", k));
    saved.indices[0] = rows;
    EXPECT(refuses("indices must be from 0 to 899", k));
}
