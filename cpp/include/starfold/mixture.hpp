// A Gaussian mixture, and what a fitted one can do. gaussian_mixture.hpp and bayesian_mixture.hpp
// fit them.
#pragma once

#include <cstdint>
#include <variant>

#include "starfold/execution.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// How the covariances of k components in d columns are constrained, and so stored.
enum class CovarianceType {
    full,       ///< k x d x d.
    tied,       ///< d x d, shared by all.
    diagonal,   ///< k x d.
    spherical,  ///< k.
};

struct Mixture {
    CovarianceType type = CovarianceType::full;
    Index dims = 0;
    Array<double> weights = {};  ///< With the background's, they add up to 1.
    Array<double> means = {};    ///< One a row.
    /// Read only for noisy rows.
    Array<double> covariances = {};
    /// Upper triangular F, with F F' the inverse covariance; stored as the covariances are.
    /// Read only for exact rows.
    Array<double> precision_factors = {};
    /// If not empty, these stand in for the logarithms of the weights in every density.
    Array<double> log_weights = {};
    /// The lowest and then the highest corner of a uniform component; empty if there is none.
    /// Its density holds outside the box too, so a far row belongs to it.
    Array<double> background_box = {};
    double background_weight = 0;
};

/// A borrowed Mixture, or the same arrays wherever they are kept.
struct MixtureView {
    MixtureView() = default;
    MixtureView(const Mixture& m)
        : type(m.type),
          dims(m.dims),
          weights(m.weights),
          means(m.means),
          covariances(m.covariances),
          precision_factors(m.precision_factors),
          log_weights(m.log_weights),
          background_box(m.background_box),
          background_weight(m.background_weight) {}

    CovarianceType type = CovarianceType::full;
    Index dims = 0;
    VectorView<double> weights, means, covariances, precision_factors, log_weights, background_box;
    double background_weight = 0;
};

enum class Noise {
    none,         ///< The rows are exact and complete.
    sigmas,       ///< A standard deviation for each cell, or no values if all are zero.
    covariances,  ///< A d x d matrix, flattened, for each row.
};

/// Borrowed rows. If they are noisy, a cell is missing where it is NaN or its error is infinite,
/// and no other error of that cell is read.
struct Observations {
    using Values = std::variant<MatrixView<float>, MatrixView<double>>;

    Values points = {};
    Noise noise = Noise::none;
    Values errors = {};
    VectorView<double> weights = {};  ///< One a row, counting as copies of it; empty means 1 each.
};

/// Computes the precision factors from the covariances.
/// @throws std::invalid_argument if one is not positive definite.
STARFOLD_API void factorize(Mixture&, const Execution& = {});

/// The inverse covariances, from the precision factors.
STARFOLD_API Array<double> precisions(const MixtureView&, const Execution& = {});

/// Each row's most probable component; -1 is the background.
STARFOLD_API Array<Index> mixture_labels(const MixtureView&, const Observations&,
                                         const Execution& = {});

/// For each row, the probability of each component and then, if there is one, of the background.
STARFOLD_API Array<double> mixture_probabilities(const MixtureView&, const Observations&,
                                                 const Execution& = {});

/// For noisy rows, the density is that of the cells that were observed, given their errors.
STARFOLD_API Array<double> mixture_log_densities(const MixtureView&, const Observations&,
                                                 const Execution& = {});

struct MixtureScore {
    double mean_log_density = 0;
    double bic = 0;  ///< The Bayesian information criterion; lower is better.
    double aic = 0;  ///< Akaike's.
};

STARFOLD_API MixtureScore mixture_score(const MixtureView&, const Observations&,
                                        const Execution& = {});

struct Deconvolved {
    Array<double> means;        ///< One a row.
    Array<double> covariances;  ///< A d x d matrix a row.
};

/// The posterior of each noisy row's true position, with the mixture as its prior.
STARFOLD_API Deconvolved deconvolve(const MixtureView&, const Observations&, const Execution& = {});

struct MixtureSample {
    Array<double> points;  ///< One a row, in the order of their components.
    Array<Index> labels;
};

STARFOLD_API MixtureSample sample_mixture(const MixtureView&, Index count, std::uint64_t seed,
                                          const Execution& = {});

}  // namespace starfold
