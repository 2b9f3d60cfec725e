// A dense autoencoder, and its uses. starfold/autoencoder_training.hpp fits one.
//
// In all of these, `errors` is empty or of the points' shape, and a cell that is NaN, or whose
// error is infinite, is a gap. A model or argument that is unusable throws std::invalid_argument.
#pragma once

#include <cstdint>

#include "starfold/execution.hpp"
#include "starfold/views.hpp"

namespace starfold {

struct Autoencoder {
    /// The columns, the encoder's hidden layers and the components. The decoder mirrors them.
    std::vector<Index> widths;
    /// Whether the encoder gives the components' means and then their log variances.
    bool variational = false;
    double beta = 1;  ///< If so, the weight of their divergence from a standard normal.

    /// The network sees (x - origin) / scale, and all that follows is in those units. A column that
    /// had no values has a scale of 0, and is always a gap.
    Array<double> origins, scales;
    /// A probabilistic PCA, which fills gaps for the encoder: orthonormal axes, one a row, the
    /// variances along them, and the variance that they leave in a cell.
    Array<double> mean, axes, variances;
    double leftover = 0;

    /// Each layer in turn: a row for each input and then one of biases, a column for each output.
    Array<float> weights;

    double error_floor = 0;  ///< In training, smaller squared errors count as this one.
    double noise = 0;        ///< The weighted mean of the fitted cells' squared errors,
    double misfit = 0;       ///< and of their squared residuals.
};

struct LayerShape {
    Index inputs, outputs;
};

/// The encoder's layers and then the decoder's. All but the last of each end in max(x, 0).
STARFOLD_API std::vector<LayerShape> layer_shapes(const Autoencoder&, detail::CpuCheck = {});

/// Each row's components; for a variational model, their means.
template <class T>
STARFOLD_API Array<T> encode(MatrixView<T> points, MatrixView<T> errors, const Autoencoder&,
                             const Execution& = {});

/// The rows that the components stand for.
template <class T>
STARFOLD_API Array<T> decode(MatrixView<T> components, const Autoencoder&, const Execution& = {});

/// Both in turn.
template <class T>
STARFOLD_API Array<T> denoise(MatrixView<T> points, MatrixView<T> errors, const Autoencoder&,
                              const Execution& = {});

/// Minus the mean over each row's cells of the squared residual, or 0 if it has none. With errors,
/// each is divided by its squared error plus `intrinsic_variance`. A variational model adds the
/// row's divergence, weighted as in training.
template <class T>
STARFOLD_API Array<double> reconstruction_scores(MatrixView<T> points, MatrixView<T> errors,
                                                 const Autoencoder&, const Execution& = {});

/// The part of the misfit that the fitted errors do not explain.
STARFOLD_API double intrinsic_variance(const Autoencoder&, detail::CpuCheck = {});

/// Rows decoded from standard normal components.
STARFOLD_API Array<double> sample_autoencoder(const Autoencoder&, Index count, std::uint64_t seed,
                                              const Execution& = {});

}  // namespace starfold
