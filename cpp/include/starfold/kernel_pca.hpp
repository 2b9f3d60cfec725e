#pragma once

#include <cstdint>
#include <optional>

#include "starfold/execution.hpp"
#include "starfold/views.hpp"

namespace starfold {

enum class KernelKind {
    linear,      ///< x.y
    polynomial,  ///< (gamma x.y + coef0)^degree
    sigmoid,     ///< tanh(gamma x.y + coef0)
    rbf,         ///< exp(-gamma |x - y|^2)
    laplacian,   ///< exp(-gamma |x - y|), with the Manhattan norm
    cosine,      ///< x.y / |x| |y|, or 0 for a row of zeros
    precomputed  ///< Each row holds its kernel values with the fitted rows.
};

struct Kernel {
    KernelKind kind = KernelKind::linear;
    /// If unset, it is 1 / columns for rows that are first centred and divided by one number, so
    /// that their columns' mean variance is 1.
    std::optional<double> gamma = {};
    double degree = 3;
    double coef0 = 1;
};

/// The function (k(x) - offsets) weights + intercept, where k(x) holds the kernel of x with each
/// row of a basis, both taken from `origin` and divided by `unit`. For a basis of no rows, k(x) is
/// x itself, or its direction under the cosine kernel.
struct KernelMap {
    Kernel kernel;
    std::vector<double> origin;
    double unit = 1;
    std::vector<double> offsets;    ///< One for each value of k(x).
    std::vector<double> intercept;  ///< One for each output.
};

struct KernelPcaOptions {
    Index components = 0;  ///< 0 means all that have a positive eigenvalue.
    Kernel kernel = {};
    bool drop_zeros = false;  ///< Leave out components whose eigenvalue is not positive.
    /// Approximate the kernel through this many random rows (Nystrom's method), in memory linear
    /// in the rows. 0 is exact. The linear and cosine kernels are always exact.
    Index landmarks = 0;
    std::uint64_t seed = 0;  ///< Draws the landmarks.
    double tolerance = 0;    ///< As in LanczosOptions.
    Index max_restarts = 0;  ///< As in LanczosOptions, but 0 means 300.
    /// If set, also learn the way back, by kernel ridge regression with this penalty.
    std::optional<double> inverse_penalty = {};
};

/// A KernelMap with its basis, as row numbers, and its row-major weights.
struct FittedKernelMap {
    KernelMap map;
    Array<Index> basis;
    Array<double> weights;
};

struct KernelPcaResult {
    /// Of the centred kernel matrix, largest first. One that is negative, or zero to rounding, is
    /// zero, and so is its vector.
    Array<double> eigenvalues;
    /// Row-major, a column each. Times the roots of the eigenvalues, they are the rows' positions.
    Array<double> eigenvectors;
    bool converged = true;
    FittedKernelMap forward;  ///< From rows to positions; its basis is among the rows.
    FittedKernelMap inverse;  ///< From positions to rows; its basis is among the positions.
};

/// Principal components in a kernel's feature space (Schoelkopf et al. 1998).
/// @throws std::invalid_argument naming the option, its value and the valid range.
/// @throws OutOfMemory if the kernel matrix would not fit.
template <class T>
STARFOLD_API KernelPcaResult kernel_pca(MatrixView<T> rows, const KernelPcaOptions& = {},
                                        const Execution& = {});

/// The row-major outputs of a map, given the rows of its basis and its weights.
template <class Basis, class T>
STARFOLD_API Array<double> apply_kernel_map(const KernelMap& map, MatrixView<Basis> basis,
                                            MatrixView<double> weights, MatrixView<T> queries,
                                            const Execution& = {});

}  // namespace starfold
