#pragma once

#include "starfold/map_input.hpp"

namespace starfold {

enum class TsneMethod {
    /// For many points in 1 or 2 dimensions, repulsion on a mesh, in linear time; else Barnes-Hut.
    automatic,
    barnes_hut,  ///< In up to 3 dimensions.
    exact,       ///< Affinities and repulsion of all pairs, in quadratic time and memory.
};

enum class TsneStart { pca, random };

/// What defines the cost, KL(P || Q), and how closely it is computed.
struct TsneCostOptions {
    /// The effective number of neighbours. Raising it favours larger structures.
    double perplexity = 30;
    MapSearchOptions search = {};
    TsneMethod method = TsneMethod::automatic;
    double angle = 0.5;  ///< From 0 to 1. Raising it makes Barnes-Hut quicker and rougher.
};

struct TsneSchedule {
    /// Multiplies the attraction in the first `early_steps`, in which groups can still move freely.
    double early_exaggeration = 12;
    Index early_steps = 50;
    double exaggeration = 1;  ///< What that eases to, over 50 steps. Raising it parts groups.
    /// By default, the points over four times the exaggeration in force; after the early steps,
    /// three times that.
    std::optional<double> learning_rate = {};
    Index max_steps = 1000;  ///< The early ones included.
    /// Stop once 50 steps lower the cost by less than this share of it; 0 turns this off.
    double tolerance = 0.02;
    Index patience = 300;             ///< Stop after more steps than this with no lower cost.
    double min_gradient_norm = 1e-7;  ///< Stop at or below it.
};

struct TsneOptions {
    Index n_components = 2;
    TsneCostOptions cost = {};
    TsneSchedule schedule = {};
    /// How to start, or a position for each row. Dense distances get a PCA of their rows.
    std::variant<TsneStart, MatrixView<double>> start = TsneStart::pca;
    std::uint64_t seed = 0;
};

struct TsneResult {
    Array<double> embedding;    ///< Row-major and centred.
    Array<std::int32_t> twins;  ///< The lowest row that is identical to each.
    double kl_divergence = 0;   ///< Without exaggeration.
    double learning_rate = 0;   ///< Of the last step.
    Index steps = 0;
};

/// t-distributed stochastic neighbour embedding (van der Maaten & Hinton 2008). Identical rows
/// count as one point.
/// @throws std::invalid_argument naming the option, its value and the valid range.
/// @throws OutOfMemory if the affinities would not fit.
STARFOLD_API TsneResult tsne(const MapInput&, const TsneOptions& = {}, const Execution& = {});

/// Row-major positions for new rows, each where its nearest fitted rows are densest on the map.
STARFOLD_API Array<double> tsne_transform(MatrixView<double> embedding, const MapIndex&,
                                          const MapInput& queries, const Execution& = {});

struct TsneCost {
    /// The affinities between the points, which sum to 1, in compressed sparse rows.
    Array<Index> offsets, columns;
    Array<double> affinities;
    double kl_divergence = 0;
    Array<double> gradient;  ///< By row; that of its point.
};

/// The cost of any map of the rows, with the affinities and the gradient that tsne() would use.
STARFOLD_API TsneCost tsne_cost(const MapInput&, MatrixView<double> positions,
                                const TsneCostOptions& = {}, const Execution& = {});

}  // namespace starfold
