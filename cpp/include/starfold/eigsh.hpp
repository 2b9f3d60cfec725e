#pragma once

#include <cstdint>
#include <functional>
#include <optional>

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
    Array<double> residuals;  ///< Estimates of |A v - lambda v|.
    bool converged = true;    ///< If not, these are the best that were reached.
    Index products = 0;       ///< The vectors that were multiplied.
};

}  // namespace starfold
