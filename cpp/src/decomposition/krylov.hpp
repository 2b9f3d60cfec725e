// Principal axes from passes over the rows.
#pragma once

#include <optional>

#include "base/random.hpp"
#include "parts/remote.hpp"

namespace starfold {

/// The rows' mean and sum of squares about it, from one pass.
struct Centering {
    Centering(const Source& rows, Index sketch_rows, std::uint64_t seed, Job& job);

    Frame frame;         ///< About the mean, and scaled by the root mean square.
    double squares = 0;  ///< In the rows' own units.
    /// Sums of centred rows with random signs, which already lean towards the leading axes.
    Array<double> sketch;
};

/// Each row joins one of `buckets` sums at random, or with none, a single one. A sum is followed by
/// its count and its rows' squares, and the sums by their total.
Array<double> bucket_sums(const Source&, const Frame&, Index buckets, const Random&, Job&);

/// V X'X for the rows in the frame, in float32 if `single`.
Array<double> scatter_products(const Source&, const Frame&, VectorView<double> vectors, bool single,
                               Job&);

/// The vectors that a pass carries.
Index krylov_block(const Rows& rows, const PcaOptions& options);

/// The leading axes by Lanczos on X'X, which is never formed; with their sums of squares.
Pca krylov_axes(const Source& rows, const PcaOptions& options, bool single, Job& job);

/// Brings the leading axes of a scatter matrix that is only good to float32 up to double precision,
/// in one pass over the rows. Nothing, if they were too far out for that.
std::optional<Pca> polished_axes(const Source& rows, const Scatter& rough, Index count, Job& job);

}  // namespace starfold
