// The gradient of UMAP's loss at a bundle of nodes, which reads the others and moves none.
#pragma once

#include <numeric>

#include "umap/bundles.hpp"
#include "umap/curve.hpp"

namespace starfold {

/// Coordinates come in pairs, so that one fetch brings two. An odd number is padded with a zero,
/// on which no force acts. `Fixed` is the padded number, or 0 if it is not known when compiling.
template <int Fixed>
class BundleGradient {
public:
    using Floats = simd::Floats;
    /// A vector for each coordinate.
    using Lanes = std::conditional_t<Fixed == 0, Array<Floats>, std::array<Floats, Fixed>>;

    /// Each node is pushed by `samples` others, or exactly if that is all of them.
    BundleGradient(const NodeBundles& graph, Index columns, Index samples, UmapCurve curve,
                   const UmapDescent& descent)
        : graph_(graph),
          columns_(columns),
          samples_(samples),
          stride_(0.381966 * graph.nodes),
          forces_(curve),
          strength_(descent.repulsion_strength),
          share_(1.0 * descent.negative_sample_rate / std::max<Index>(samples, 1)) {
        while (std::gcd(stride_, graph.nodes) != 1) ++stride_;
    }

    Index columns() const { return Fixed ? Fixed : columns_; }

    Lanes zeros() const {
        if constexpr (Fixed == 0) return Lanes(columns_, Floats{});
        return {};
    }

    /// The samples start at the node `sample`. Steps of the golden section take them from all over
    /// the graph, as nodes are numbered by patch. The lanes share them, so none needs a gather.
    Lanes operator()(const float* positions, Index bundle, Index sample) const {
        Lanes own = zeros(), gap = zeros(), pulls = zeros(), pushes = zeros();
        const simd::Ints nodes = simd::lane_numbers() + Id(bundle * NodeBundles::width);
        gather(positions, nodes, own);

        Floats degree{};
        for (Index e = graph_.starts[bundle]; e < graph_.starts[bundle + 1];
             e += NodeBundles::width) {
            gather(positions, &graph_.targets[e], gap);
            const Floats weight = simd::load(&graph_.weights[e]);
            add(forces_.pull(subtract_from(own, gap)), gap, weight, pulls);
            degree += weight;
        }
        for (Index i = 0; i < samples_; ++i) {
            for (Index c = 0; c < columns(); ++c)
                gap[c] = simd::broadcast(positions[sample * columns() + c]);
            add(forces_.push(subtract_from(own, gap), strength_), gap, degree, pushes);
            sample += stride_;
            sample -= sample >= graph_.nodes ? graph_.nodes : 0;
        }
        for (Index c = 0; c < columns(); ++c) pulls[c] -= share_ * pushes[c];
        return pulls;
    }

private:
    template <class Nodes>
    void gather(const float* positions, const Nodes& nodes, Lanes& lanes) const {
        using Pairs = simd::Vector<std::uint64_t>;
        constexpr std::uint64_t low = 0xffffffff;
        for (Index c = 0; c < columns(); c += 2) {
            const auto pair = [&](int lane) {
                std::uint64_t bits;
                std::memcpy(&bits, positions + nodes[lane] * columns() + c, sizeof bits);
                return bits;
            };
            Pairs even{}, odd{};
            STARFOLD_UNROLLED_FOR (int i = 0; i < NodeBundles::width / 2; ++i)
                even[i] = pair(2 * i), odd[i] = pair(2 * i + 1);
            lanes[c] = (Floats)((even & low) | odd << 32);
            lanes[c + 1] = (Floats)(even >> 32 | (odd & ~low));
        }
    }

    /// Turns `other` into own - other, and returns its square.
    Floats subtract_from(const Lanes& own, Lanes& other) const {
        Floats square{};
        for (Index c = 0; c < columns(); ++c) {
            other[c] = own[c] - other[c];
            square = simd::fma(other[c], other[c], square);
        }
        return square;
    }

    void add(Floats factor, const Lanes& gap, Floats weight, Lanes& sums) const {
        for (Index c = 0; c < columns(); ++c)
            sums[c] = simd::fma(CurveForces::clamp(factor * gap[c], 4), weight, sums[c]);
    }

    const NodeBundles& graph_;
    Index columns_, samples_, stride_;
    CurveForces forces_;
    float strength_, share_;
};

}  // namespace starfold
