#pragma once

#include <vector>

#include "base/parallel.hpp"
#include "starfold/som.hpp"

namespace starfold {

/// The geometry of a map's nodes.
class Grid : public SomGrid {
public:
    /// Checks the shape.
    explicit Grid(const SomGrid& shape);

    Index size() const { return rows * columns; }
    bool is_chain() const { return rows == 1 || columns == 1; }
    double x(Index node) const { return node % columns + shift(node / columns); }
    double y(Index node) const { return node / columns * row_spacing(); }

    /// Whether two different nodes share a side or, on a rectangular grid, a corner.
    bool touch(Index a, Index b) const;
    std::vector<Index> neighbors(Index node) const;

    /// Replaces each node's `width` values by their sum over all nodes, weighted by a Gaussian of
    /// the distance on the grid.
    Array<double> smooth(const Array<double>& values, Index width, double sigma, Job& job) const;

private:
    double shift(Index row) const { return hexagonal && row % 2 ? 0.5 : 0; }
    double row_spacing() const { return hexagonal ? 0.8660254037844386 : 1; }
    /// The length of a step along an axis with this many nodes, the short way round.
    double shortest(double step, Index nodes) const;
};

}  // namespace starfold
