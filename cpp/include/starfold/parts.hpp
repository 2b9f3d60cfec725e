// Fits of rows that lie in parts: in files, or in other processes. Each runs the loop that rows in
// memory get, and asks the parts whenever it needs something of the rows.
#pragma once

#include <functional>
#include <vector>

#include "starfold/bayesian_mixture.hpp"
#include "starfold/fuzzy.hpp"
#include "starfold/kmeans.hpp"
#include "starfold/pca.hpp"
#include "starfold/som.hpp"

namespace starfold {

/// What a fit must know of a part before it starts.
struct PartSummary {
    Index rows = 0, columns = 0;
    Index error_columns = 0;  ///< 0 if it has no errors.
    double weight = 0;        ///< Of all its rows.
    double largest = 0;       ///< The largest absolute value.
    bool single = true;       ///< Whether it holds floats.
    bool weighted = false;
    bool gaps = false;  ///< Whether any cell is NaN.
};

/// A part may have no rows, or no weight.
/// @throws std::invalid_argument if a value is infinite, or a weight is not valid.
STARFOLD_API PartSummary summarize_part(const Observations& part, const Execution& = {});

/// A part's answer to a question from this version of the library. `first_row` is the number of
/// rows in the parts before it.
STARFOLD_API Array<double> answer(VectorView<double> question, const Observations& part,
                                  Index first_row, const Execution& = {});

enum class Gathering {
    added,   ///< Element by element. A fixed order of additions gives fixed bits.
    joined,  ///< End to end, in the parts' order.
};

struct Parts {
    std::vector<PartSummary> summaries;  ///< In the order of the rows.
    /// Calls `answer` for each part that `numbers` lists, and gathers the results.
    std::function<Array<double>(VectorView<double> question, VectorView<Index> numbers, Gathering)>
        ask;
    Noise noise = Noise::none;  ///< What a mixture takes the parts' errors for.
};

// The weights and the errors are the parts' own, so the options must have no weights.

/// The result has no labels: `nearest_centers` gives those of a part.
STARFOLD_API KMeansResult kmeans(const Parts&, const KMeansOptions& = {}, const Execution& = {});
STARFOLD_API FuzzyResult fuzzy_cmeans(const Parts&, const FuzzyOptions& = {},
                                      const Execution& = {});
STARFOLD_API Array<double> self_organizing_map(const Parts&, const SomOptions& = {},
                                               const Execution& = {});
STARFOLD_API MixtureResult gaussian_mixture_of_parts(const Parts&, const MixtureOptions& = {},
                                                     const Execution& = {});
STARFOLD_API BayesianMixtureResult bayesian_mixture_of_parts(const Parts&,
                                                             const MixtureOptions& = {},
                                                             const MixturePrior& = {},
                                                             const Execution& = {});
STARFOLD_API Pca pca(const Parts&, const PcaOptions& = {}, const Execution& = {});
STARFOLD_API WeightedPca weighted_pca(const Parts&, const WeightedPcaOptions& = {},
                                      const Execution& = {});

}  // namespace starfold
