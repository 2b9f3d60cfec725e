#pragma once

#include "neighbors/pair_table.hpp"
#include "starfold/kernel_pca.hpp"

namespace starfold {

/// Of the distance that the kernel depends on, if it does on one.
std::optional<Norm> norm_of(KernelKind kind);

/// Throws for a parameter that is out of range.
void check_kernel(const Kernel& kernel);

/// Throws unless a sum or product of kernel values is finite.
void require_finite_kernel(double value);

/// Rows as a kernel reads them: as they are or, for the cosine, at length 1 unless they are zero.
class KernelRows {
public:
    KernelRows(KernelKind kind, const Rows& given, Job& job);
    KernelRows(const KernelRows&) = delete;

    Rows rows;

private:
    std::variant<Array<float>, Array<double>> storage_;
};

/// k(x), as in KernelMap, for queries and a basis given as KernelRows.
/// A `rough` table need be no better than float32.
PairTable kernel_table(const KernelMap& map, const Rows& queries, const Rows& basis, Job& job,
                       bool rough = false);

/// The outputs of a map whose k(x) is in `table`.
Dense<double> map_table(const PairTable& table, const KernelMap& map, Slab<const double> weights,
                        Job& job);

}  // namespace starfold
