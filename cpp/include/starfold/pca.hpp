#pragma once

#include <cstdint>

#include "starfold/execution.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// How many components to keep.
struct ComponentCount {
    Index count = 0;  ///< 0 means all there are, unless a rule below is chosen.
    /// If above 0, the fewest that explain more than this share of the variance.
    double fraction = 0;
    bool by_evidence = false;  ///< The likeliest number (Minka 2000).
};

enum class PcaSolver {
    automatic,  ///< `exact`, unless `truncated` is much cheaper.
    exact,      ///< From the products of all pairs of columns, or of rows if those are fewer.
    converged,  ///< Lanczos on the rows, until the tolerance is met.
    truncated,  ///< The same, for at most `passes` over the rows.
};

struct PcaOptions {
    ComponentCount keep = {};
    PcaSolver solver = PcaSolver::automatic;
    Index passes = 6;      ///< Raising it sharpens components whose variances are nearly equal.
    Index spare = 10;      ///< Vectors beyond the count in each pass; raising it does likewise.
    double tolerance = 0;  ///< On an axis's relative residual; 0 is the input's own precision.
    std::uint64_t seed = 0;
};

struct Pca {
    Array<double> mean;
    Array<double> components;  ///< Orthonormal, one a row, each with its largest entry positive.
    Array<double> variances;   ///< Along each, descending.
    double total_variance = 0;
    double noise_variance = 0;  ///< The mean over the components that were left out.
};

/// Principal components.
/// @throws std::invalid_argument naming the option, its value and the valid range.
template <class T>
STARFOLD_API Pca pca(MatrixView<T> points, const PcaOptions& = {}, const Execution& = {});

/// All that PCA needs to know of some rows.
struct Scatter {
    Index rows = 0;
    Array<double> mean;
    Array<double> sums;  ///< Of (x - mean)(x - mean)', a square matrix.
};

struct ScatterView {
    Index rows = 0;
    VectorView<double> mean = {}, sums = {};

    ScatterView() = default;
    ScatterView(Index count, VectorView<double> center, VectorView<double> matrix)
        : rows(count), mean(center), sums(matrix) {}
    ScatterView(const Scatter& scatter) : ScatterView(scatter.rows, scatter.mean, scatter.sums) {}
};

template <class T>
STARFOLD_API Scatter scatter(MatrixView<T> points, const Execution& = {});

/// The scatter of both sets of rows together, in the memory of the first.
STARFOLD_API Scatter merge(Scatter first, ScatterView second, const Execution& = {});

STARFOLD_API Pca pca(ScatterView, const ComponentCount& = {}, const Execution& = {});

struct WeightedPcaOptions {
    ComponentCount keep = {};  ///< At most 128, and not by evidence.
    Index max_steps = 500;
    double tolerance = 1e-7;  ///< Stop once a step gains less log-likelihood than this, a cell.
    std::uint64_t seed = 0;
};

struct WeightedPca {
    Pca model;
    /// The variance that the components leave, over the squared errors: the reduced chi-squared.
    double error_scale = 1;
    Array<Index> empty_columns;  ///< Those with no value, where the mean and components are 0.
    Index steps = 0;
    bool converged = false;
};

/// PCA in which each cell counts by its inverse variance. `errors` is empty or of the points'
/// shape. A cell that is NaN, or whose error is infinite, is a gap.
template <class T>
STARFOLD_API WeightedPca weighted_pca(MatrixView<T> points, MatrixView<T> errors,
                                      const WeightedPcaOptions& = {}, const Execution& = {});

/// A fitted model, borrowed.
struct PcaView {
    VectorView<double> mean, components, variances;
    double noise_variance = 0, error_scale = 1;
    bool whiten = false;     ///< Whether scores are in standard deviations.
    bool takes_gaps = true;  ///< Whether NaN in a row is a gap, or a mistake.
};

inline PcaView view_of(const Pca& model) {
    return {model.mean, model.components, model.variances, model.noise_variance};
}

/// Each row's scores, by weighted least squares. For a row with gaps they are the posterior mean,
/// which stays sound however few cells are left.
template <class T>
STARFOLD_API Array<T> pca_scores(MatrixView<T> points, MatrixView<T> errors, const PcaView&,
                                 const Execution& = {});

/// The rows that the scores stand for.
template <class T>
STARFOLD_API Array<T> pca_rows(MatrixView<T> scores, const PcaView&, const Execution& = {});

/// The log density of each complete row under probabilistic PCA (Tipping & Bishop 1999).
template <class T>
STARFOLD_API Array<double> pca_log_density(MatrixView<T> points, const PcaView&,
                                           const Execution& = {});

}  // namespace starfold
