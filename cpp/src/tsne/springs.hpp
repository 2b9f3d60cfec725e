#pragma once

#include "base/simd.hpp"
#include "manifold/symmetric_graph.hpp"
#include "tsne/layout.hpp"

namespace starfold::sne {

/// The affinities p_ij, stored for the attraction, whose time goes in reading them.
/// Below, w_ij is the map's kernel, 1 / (1 + |y_i - y_j|^2).
class Springs {
public:
    Springs(const SymmetricGraph& affinities, Job& job);

    /// Point order[i] becomes point i.
    void renumber(const Array<Id>& order, Job& job);

    /// Turns each point's force f_i into push * f_i + pull * sum_j p_ij w_ij (y_i - y_j).
    void add_attraction(const Layout& positions, double pull, double push, Layout& forces,
                        Job& job) const;

    /// The sum of p_ij log(p_ij / w_ij).
    double divergence(const Layout& positions, Job& job) const;

    /// Calls body(j, p_ij) for the positive affinities of point i.
    template <class Body>
    void for_affinities(Index i, const Body& body) const {
        for (Index b = offsets_[i]; b < offsets_[i + 1]; ++b) {
            const simd::Floats weights = bundles_[b].weights();
            for (int lane = 0; lane < lanes; ++lane) {
                if (weights[lane] > 0) body(bundles_[b].targets[lane], weights[lane] * unit_);
            }
        }
    }

private:
    static constexpr int lanes = simd::lanes<float>;

    /// A vector of edges; spare ones have no weight.
    struct Bundle {
        Id targets[lanes];
        std::uint16_t upper_halves[lanes];  ///< Of the weights, which keeps 8 significant bits.

        simd::Floats weights() const {
            simd::Vector<std::uint16_t, lanes> halves;
            std::memcpy(&halves, upper_halves, sizeof halves);
            return (simd::Floats)(__builtin_convertvector(halves, simd::Ints) << 16);
        }
    };

    Index size() const { return offsets_.size() - 1; }
    Index grain() const { return grain_for(lanes * offsets_.back() / size()); }

    Array<Index> offsets_;
    Array<Bundle> bundles_;
    double unit_ = 0;  ///< Turns weights into affinities that sum to 1.
};

}  // namespace starfold::sne
