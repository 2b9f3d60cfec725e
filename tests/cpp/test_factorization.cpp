#include <cmath>

#include "base/random.hpp"
#include "expect.hpp"
#include "sparse/factorization.hpp"
#include "sparse/lists.hpp"

using namespace starfold;

namespace {

/// A graph's Laplacian or, with no diagonal, its weights. No edge may repeat.
struct Graph {
    template <class ForEdges>
    Graph(Index size, bool is_laplacian, const ForEdges& for_edges) {
        const auto rows = Lists<std::pair<Index, double>>::collect(size, [&](const auto& add) {
            std::vector<double> degrees(size, 0.0);
            for_edges([&](Index a, Index b, double weight) {
                add(a, {b, -weight}), add(b, {a, -weight});
                degrees[a] += weight, degrees[b] += weight;
            });
            for (Index i = 0; is_laplacian && i < size; ++i) add(i, {i, degrees[i]});
        });
        offsets = rows.starts;
        for (const auto& [column, value] : rows.items)
            columns.push_back(column), values.push_back(value);
    }

    SparseView view() const {
        return {values.data(), Index(offsets.size()) - 1, offsets.data(), columns.data()};
    }

    Array<Index> offsets, columns;
    Array<double> values;
};

Graph cube(Index side, bool is_laplacian, double weight = 1) {
    return Graph(side * side * side, is_laplacian, [=](const auto& join) {
        for (Index i = 0; i < side * side * side; ++i) {
            for (const Index step : {Index{1}, side, side * side}) {
                if (i / step % side > 0) join(i, i - step, weight);
            }
        }
    });
}

/// Random edges, and one node that is joined to every other.
Graph tangle(Index size, double density, bool is_laplacian) {
    return Graph(size, is_laplacian, [=](const auto& join) {
        const Random random(size);
        for (Index a = 0; a < size; ++a) {
            for (Index b = 0; b < a; ++b) {
                if (b == 7 || a == 7 || random.uniform(a * size + b) < density)
                    join(a, b, random.uniform(b * size + a));
            }
        }
    });
}

/// Checks the backward error of each solution, which is small even if the matrix is singular.
void check(const Graph& graph, double shift, bool as_dense = false) {
    const SparseView matrix = graph.view();
    const Index size = matrix.size, count = 9;
    std::vector<double> vectors(count * size), cells(as_dense ? size * size : 0);
    for (Index i = 0; i < count * size; ++i) vectors[i] = Random(1).normal(i);
    if (as_dense)
        for_stored(matrix, Part::lower,
                   [&](Index i, Index j, double v) { cells[i * size + j] = v; });
    const auto solve = [&](int threads) {
        const Execution execution{threads};
        Job job(execution);
        const auto factor =
            as_dense ? Factorization(MatrixView<double>{cells.data(), size, size}, shift, job)
                     : Factorization(matrix, shift, job);
        std::vector<double> solutions = vectors;
        factor.solve(solutions.data(), count, solutions.data(), job);
        return solutions;
    };
    const std::vector<double> solutions = solve(1);
    EXPECT(solutions == solve(3));
    for (Index first = 0; first < count * size; first += size) {
        const double* const x = &solutions[first];
        double worst = 0, scale = 0;
        for (Index i = 0; i < size; ++i) {
            double residual = -shift * x[i] - vectors[first + i], terms = std::abs(shift * x[i]);
            for (Index e = matrix.offsets[i]; e < matrix.offsets[i + 1]; ++e) {
                residual += matrix.values[e] * x[matrix.columns[e]];
                terms += std::abs(matrix.values[e] * x[matrix.columns[e]]);
            }
            EXPECT(std::isfinite(residual));
            worst = std::max(worst, std::abs(residual)), scale = std::max(scale, terms);
        }
        EXPECT(worst <= 1e-12 * scale);
    }
}

/// Weighs each entry anew, leaves some without a mirror image, and solves both ways round.
void check_unsymmetric(Graph graph) {
    const Index size = graph.view().size, count = 3;
    for (std::size_t e = 0; e < graph.values.size(); ++e) {
        const bool is_diagonal = graph.values[e] > 0;
        graph.values[e] *= is_diagonal ? (graph.columns[e] % 3 ? 2 : -2) : Random(2).uniform(e);
        if (!is_diagonal && e % 5 == 0) graph.columns[e] = graph.columns[e - (e > 0)];
    }
    const Execution execution{3};
    Job job(execution);
    const Factorization factor(graph.view(), FrontTree::of(graph.view(), job, Part::whole), 0, job);
    for (const bool transposed : {false, true}) {
        std::vector<double> misses(count * size), x(count * size);
        for (Index i = 0; i < count * size; ++i) misses[i] = Random(1).normal(i);
        factor.solve(misses.data(), count, x.data(), job, transposed);
        for_stored(graph.view(), Part::whole, [&](Index i, Index j, double value) {
            if (transposed) std::swap(i, j);
            for (Index v = 0; v < count; ++v) misses[v * size + i] -= value * x[v * size + j];
        });
        for (const double miss : misses) EXPECT(std::abs(miss) < 1e-9);
    }
}

}  // namespace

int main() {
    for (const double shift : {-1.0, 0.0, 3.3, 6.0}) check(cube(14, true), shift);
    check(cube(12, false), 0);  // Every diagonal is zero.
    for (const double weight : {1e-150, 1e150}) check(cube(6, false, weight), 0);
    for (const Index size : {9, 70, 500}) {
        for (const double density : {0.01, 1.0}) {
            for (const bool as_dense : {false, true}) {
                check(tangle(size, density, true), 0, as_dense);
                check(tangle(size, density, false), 0.01, as_dense);
            }
        }
    }

    check_unsymmetric(cube(14, true));
    for (const Index size : {9, 70, 300}) {
        for (const double density : {0.01, 1.0}) check_unsymmetric(tangle(size, density, true));
    }

    // In the order of its rows, the factor of this cube would take 2.6e10 operations.
    const Execution execution;
    Job job(execution);
    EXPECT(FrontTree::of(cube(31, true).view(), job).operations < 0.6e10);
}
