#pragma once

#include <limits>
#include <optional>

#include "starfold/mixture.hpp"

namespace starfold {

/// How the rows are first shared among the components.
enum class MixtureStart {
    kmeans,            ///< By their k-means clusters.
    kmeans_plus_plus,  ///< One row each, picked as k-means would pick its first centres.
    random_rows,       ///< One random row each.
    random_shares,     ///< Every row among all, at random.
};

struct MixtureOptions {
    Index components = 1;
    CovarianceType type = CovarianceType::full;
    bool background = false;  ///< Add a component that is uniform over the rows' bounding box.
    /// Added to every variance. By default, a millionth of each column's robust scale squared.
    std::optional<double> regularization = {};
    /// Stop once a step changes the lower bound by less. By default 1e-3, but for noisy rows, on
    /// which each step gains little, 1e-7 or 2e-8 a column if that is more.
    std::optional<double> tolerance = {};
    std::optional<Index> max_steps = {};  ///< By default 100, or 5000 for noisy rows.
    MixtureStart start = MixtureStart::kmeans;
    Index restarts = 1;  ///< The best of this many starts is kept.
    std::uint64_t seed = 0;
    /// Its weights, means and covariances, where not empty, replace those of the start.
    MixtureView initial = {};
    VectorView<double> initial_precisions = {};  ///< An alternative to initial.covariances.
    /// To go on from an earlier fit, give its mixture as `initial` and its last bound here.
    double initial_bound = -std::numeric_limits<double>::infinity();
};

struct MixtureResult {
    Mixture mixture;
    Array<double> lower_bounds;  ///< One a step: the mean log density of the rows before it.
    bool converged = false;
};

/// Maximum likelihood by expectation-maximisation. For noisy rows this is extreme deconvolution
/// (Bovy, Hogg & Roweis 2011), and the mixture is that of their true positions.
/// @throws std::invalid_argument naming the option, its value and the valid range; the row whose
/// errors are not valid; or the component that collapsed.
STARFOLD_API MixtureResult gaussian_mixture(const Observations&, const MixtureOptions& = {},
                                            const Execution& = {});

/// The first half of a step. The sums of separate sets of rows add, element by element, to those
/// of their union. The first is the rows' total weight, and the second their log likelihood.
STARFOLD_API Array<double> mixture_sums(const MixtureView&, const Observations&,
                                        const Execution& = {});

/// The second half: the next mixture, from the one that gave the sums.
/// `regularization` is added to the variances, and has one value a column.
STARFOLD_API Mixture mixture_update(const MixtureView&, VectorView<double> sums,
                                    VectorView<double> regularization, const Execution& = {});

}  // namespace starfold
