#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <variant>

#include "starfold/execution.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// A symmetric matrix, known only by its products.
struct SymmetricOperator {
    Index size = 0;
    /// Multiplies `count` vectors, which lie one after another, as their products must. It is
    /// called on the calling thread, and what it throws reaches the caller.
    std::function<void(const double* vectors, Index count, double* products)> apply = {};
    /// Vectors a call, at least 2. Raise it if several cost little more than one.
    Index block = 2;
    /// Roughly the multiply-adds in a product, if it is far cheaper than a dense matrix's.
    double cost = 0;
    double rounding = 1e-14;  ///< The error of a product, relative to |A|.
};

/// Which end of the spectrum is wanted.
enum class Spectrum { largest, smallest, largest_magnitude, smallest_magnitude, both_ends };

struct LanczosOptions {
    Index count = 6;
    Spectrum which = Spectrum::largest;
    /// A pair has converged once |A v - lambda v| is below this times |lambda|, or within the
    /// operator's rounding.
    double tolerance = 0;
    Index max_restarts = 0;  ///< Times that the basis may fill; 0 means ten times the size.
    /// Vectors to keep before a restart; 0 chooses. Raising it takes fewer, dearer steps.
    Index basis = 0;
    VectorView<double> start = {};  ///< Vectors to start from; random ones fill the first block.
    std::uint64_t seed = 0;
    VectorView<double> known = {};  ///< Orthonormal eigenvectors that are to be left out.
};

struct Eigenpairs {
    Array<double> values;
    Array<double> vectors;    ///< Of unit length, one after another.
    Array<double> residuals;  ///< Each |A v - lambda v|, or an estimate of it.
    bool converged = true;    ///< If not, these are the best that were reached.
    Index products = 0;       ///< The vectors that were multiplied.
};

using SymmetricMatrix =
    std::variant<MatrixView<double>, MatrixView<float>, SparseView, SymmetricOperator>;

struct EigshOptions {
    LanczosOptions lanczos = {};
    /// If given, the spectrum that `lanczos` chooses from is that of 1 / (lambda - shift), so that
    /// its largest magnitudes are the eigenvalues nearest the shift.
    std::optional<double> shift = {};
    /// A positive definite M, for A v = lambda M v. The vectors are then orthonormal under it.
    std::optional<SymmetricMatrix> mass = {};
    /// Solves with A - shift M, or if there is no shift, with M. By default stored matrices are
    /// factorised, and operators are solved by iteration.
    std::optional<SymmetricMatrix> inverse = {};
};

/// Some eigenpairs of a symmetric matrix, with every copy of a repeated value, in ascending order.
/// @throws std::invalid_argument for a bad option, or a matrix that is not symmetric or finite.
STARFOLD_API Eigenpairs eigsh(const SymmetricMatrix& matrix, const EigshOptions& = {},
                              const Execution& = {});

}  // namespace starfold
