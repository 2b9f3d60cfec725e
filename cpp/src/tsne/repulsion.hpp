// With w_ij = 1 / (1 + |y_i - y_j|^2), each of these sets point i's force to the sum over j of
// w_ij^2 (y_i - y_j), and returns Z, the sum of w_ij over all pairs of different points.
#pragma once

#include "starfold/tsne.hpp"
#include "tsne/layout.hpp"
#include "tsne/pyramid.hpp"

namespace starfold::sne {

/// Barnes-Hut, in up to 3 dimensions. An angle of 0 makes it exact.
double repel_by_tree(const Layout& positions, const Box& box, float angle, Layout& forces,
                     Job& job);

/// In up to 2 dimensions, in time linear in the points and in the map's area.
class Mesh {
public:
    /// Whether it is quicker than the tree.
    static bool suits(const Layout& positions, const Box& box);

    double repel(const Layout& positions, const Box& box, Layout& forces, Job& job);

private:
    Pyramid pyramid_;
};

/// Whichever way the method allows and the map favours.
class Repulsion {
public:
    Repulsion(TsneMethod method, double angle)
        : method_(method), angle_(method == TsneMethod::exact ? 0 : angle) {}

    double operator()(const Layout& positions, const Box& box, Layout& forces, Job& job);

    /// The same, with the tree's bias on Z made negligible.
    Repulsion sharpened() const { return {method_, std::min(angle_, 0.2f)}; }

private:
    TsneMethod method_;
    float angle_;
    Mesh mesh_;
};

}  // namespace starfold::sne
