// Two groups of stars, and what it means for a method to tell them apart.
#pragma once

#include <Eigen/Core>
#include <iostream>
#include <random>
#include <starfold/starfold.hpp>

using Table = Eigen::Array<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using starfold::Array, starfold::Index, starfold::MatrixView;

inline MatrixView<double> view(const Table& table) {
    return {table.data(), table.rows(), table.cols()};
}

template <class T>
MatrixView<T> view(const Array<T>& cells, Index rows) {
    return {cells.data(), rows, static_cast<Index>(cells.size()) / rows};
}

/// The even rows lie around the origin, and the odd ones far from it.
inline Table two_groups(Index rows, std::mt19937 engine) {
    std::normal_distribution<double> scatter;
    return Table::NullaryExpr(rows, 3,
                              [&](Index row, Index) { return scatter(engine) + row % 2 * 30; });
}

struct Field {
    static constexpr Index rows = 300, new_rows = 6;
    const Table stars = two_groups(rows, std::mt19937(1));
    const Table new_stars = two_groups(new_rows, std::mt19937(2));
    const MatrixView<double> points = view(stars), queries = view(new_stars), no_errors = {};
    const starfold::NeighborIndex index{points};
    int failures = 0;

    void expect(const char* method, bool right) {
        if (!right) std::cerr << method << " gave a wrong answer\n";
        failures += !right;
    }

    /// Each group has one label, which its new stars get too.
    void expect_labels(const char* method, const Array<Index>& fitted, const Array<Index>& placed) {
        bool right = fitted.size() == rows && placed.size() == new_rows && fitted[0] != fitted[1];
        for (Index i = 0; right && i < rows; ++i) right = fitted[i] == fitted[i % 2];
        for (Index i = 0; right && i < new_rows; ++i) right = placed[i] == fitted[i % 2];
        expect(method, right);
    }

    /// On the map, each star's nearest is of its own group, and so is each new star's.
    void expect_map(const char* method, const Array<double>& fitted, const Array<double>& placed) {
        const starfold::NeighborIndex map(view(fitted, rows));
        for (const auto& found : {map.nearest(1), map.nearest(view(placed, new_rows), 1)}) {
            Index row = 0, strays = 0;
            for (const Index nearest : found.indices) strays += nearest % 2 != row++ % 2;
            expect(method, strays == 0);
        }
    }
};
