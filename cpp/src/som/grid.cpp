#include "som/grid.hpp"

#include "centers/distance.hpp"
#include "linalg/products.hpp"

namespace starfold {
namespace {

constexpr Index max_side = 10'000, max_nodes = 4'000'000;

}  // namespace

Grid::Grid(const SomGrid& shape) : SomGrid(shape) {
    require(
        std::min(rows, columns) >= 1 && std::max(rows, columns) <= max_side && size() <= max_nodes,
        "shape must have sides from 1 to ", max_side, " and at most ", max_nodes, " nodes, but is ",
        rows, " x ", columns);
    require(!(hexagonal && toroidal) || rows % 2 == 0 || rows == 1,
            "a hexagonal torus needs an even number of rows for its edges to fit, but has ", rows);
}

double Grid::shortest(double step, Index nodes) const {
    return toroidal ? std::min(std::abs(step), std::abs(nodes - std::abs(step))) : std::abs(step);
}

bool Grid::touch(Index a, Index b) const {
    // On a hexagonal grid, a node in the next row is 0.5 or at least 1.5 to the side.
    return a != b && shortest(a / columns - b / columns, rows) <= 1 &&
           shortest(x(a) - x(b), columns) <= 1;
}

std::vector<Index> Grid::neighbors(Index node) const {
    std::vector<Index> found;
    for (const Index down : {-1, 0, 1}) {
        for (const Index across : {-1, 0, 1}) {
            const Index other = (node / columns + down + rows) % rows * columns +
                                (node % columns + across + columns) % columns;
            if (touch(node, other) && !std::count(found.begin(), found.end(), other))
                found.push_back(other);
        }
    }
    return found;
}

/// A Gaussian is a product over the two axes, so this is a matrix product along each. On a
/// hexagonal grid, the even and the odd rows first spread down the columns apart, since the two
/// lie differently along a row.
Array<double> Grid::smooth(const Array<double>& values, Index width, double sigma, Job& job) const {
    const auto gaussian = [sigma](double distance) {
        const double exponent = -0.5 * (distance / sigma) * (distance / sigma);
        return exponent < -300 ? 0 : std::exp(exponent);
    };
    // Each table runs over the steps from 1 - nodes to nodes - 1. Read with a stride of -1 from
    // its middle, it is the matrix of weights between any two nodes.
    const auto table = [&](Index nodes, double offset, double spacing) {
        std::vector<double> weights;
        for (Index step = 1 - nodes; step < nodes; ++step)
            weights.push_back(gaussian(shortest(step + offset, nodes) * spacing));
        return weights;
    };
    const std::vector<double> down = table(rows, 0, row_spacing());
    const std::vector<double> across[] = {table(columns, -0.5, 1), table(columns, 0, 1),
                                          table(columns, 0.5, 1)};
    const Index line = columns * width, families = hexagonal && rows > 1 ? 2 : 1;

    Array<double> smoothed(size() * width, 0.0);
    job.for_blocks(rows, grain_for(line * (rows + columns) / 16) + 5, [&](Index begin, Index end) {
        Array<double> weights((end - begin) * rows), spread((end - begin) * line);
        for (Index family = 0; family < families; ++family) {
            const Index sources = (rows - family + families - 1) / families;
            for (Index row = begin; row < end; ++row) {
                for (Index i = 0; i < sources; ++i)
                    weights[(row - begin) * rows + i] =
                        down[rows - 1 + family + i * families - row];
            }
            for_products<double>({weights.data(), rows}, end - begin,
                                 {&values[family * line], families * line}, line, sources,
                                 add_product, [&](Index i, Index j, simd::Doubles sums) {
                                     simd::store(&spread[i * line + j], sums);
                                 });
            for (Index row = begin; row < end; ++row) {
                const auto& along = across[static_cast<int>(1 + 2 * (shift(family) - shift(row)))];
                const auto add = [&](Index column, Index j, simd::Doubles sums) {
                    double* const target = &smoothed[row * line + column * width + j];
                    simd::store(target, simd::load(target) + sums);
                };
                for_products<double>({&along[columns - 1], -1}, columns,
                                     {&spread[(row - begin) * line], width}, width, columns,
                                     add_product, add);
                job.checkpoint();
            }
        }
    });
    return smoothed;
}

Array<double> u_matrix(MatrixView<double> prototypes, const SomGrid& shape,
                       const Execution& execution) {
    Job job(execution);
    const Grid grid(shape);
    require_size("the map's prototypes", prototypes.rows, grid.size());
    const double scale = Frame::of(prototypes, job).scale;
    Array<double> heights(grid.size());
    job.for_each(grid.size(), grain_for(prototypes.cols + 64), [&](Index node) {
        const std::vector<Index> neighbors = grid.neighbors(node);
        double total = 0;
        for (const Index other : neighbors) {
            total += std::sqrt(squared_distance(prototypes.row(node), prototypes.row(other),
                                                prototypes.cols, scale));
        }
        heights[node] = total / scale / std::max<Index>(neighbors.size(), 1);
    });
    return heights;
}

Array<double> node_positions(const SomGrid& shape, const Execution&) {
    const Grid grid(shape);
    Array<double> positions;
    for (Index node = 0; node < grid.size(); ++node)
        positions.insert(positions.end(), {grid.x(node), grid.y(node)});
    return positions;
}

}  // namespace starfold
