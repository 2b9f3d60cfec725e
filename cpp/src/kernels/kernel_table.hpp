#pragma once

#include "linalg/dense.hpp"
#include "neighbors/pair_table.hpp"
#include "starfold/kernel_pca.hpp"

namespace starfold {

/// Throws for a parameter that is out of range.
void check_kernel(const Kernel& kernel);

/// Throws unless a sum or product of kernel values is finite.
void require_finite_kernel(double value);

/// The rows at length 1, but for those of zeros, if the kernel is the cosine; otherwise as they
/// are.
Coordinates kernel_rows(KernelKind kind, const Rows& rows, Job& job);

/// k(x), as in KernelMap, for queries and a basis that have been through kernel_rows.
/// A `rough` table need be no better than float32.
PairTable kernel_table(const KernelMap& map, const Rows& queries, const Rows& basis, Job& job,
                       bool rough = false);

/// The outputs of a map whose k(x) is in `table`.
Dense<double> map_table(const PairTable& table, const KernelMap& map, Slab<const double> weights,
                        Job& job);

}  // namespace starfold
