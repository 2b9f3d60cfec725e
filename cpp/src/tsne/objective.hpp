#pragma once

#include <cmath>

#include "tsne/repulsion.hpp"
#include "tsne/springs.hpp"

namespace starfold::sne {

/// KL(P || Q), where q_ij = w_ij / Z.
struct Objective {
    Springs springs;
    Repulsion repulsion;

    /// Sets the gradient, with the attraction exaggerated, and gives Z.
    double gradient(const Layout& positions, const Box& box, double exaggeration, Layout& result,
                    Job& job) {
        const double z = floored(repulsion(positions, box, result, job));
        springs.add_attraction(positions, 4 * exaggeration, -4 / z, result, job);
        return z;
    }

    double cost(const Layout& positions, double z, Job& job) const {
        return springs.divergence(positions, job) + std::log(z);
    }

    /// The cost, from a more accurate Z than a step needs.
    double kl_divergence(const Layout& positions, Job& job) const {
        if (positions.size < 2) return 0;
        Layout forces(positions.size, positions.dims);
        const double z = repulsion.sharpened()(positions, Box(positions, job), forces, job);
        return std::max(cost(positions, floored(z), job), 0.0);
    }

private:
    static double floored(double z) { return std::max(z, 1e-20); }
};

}  // namespace starfold::sne
