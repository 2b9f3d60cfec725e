#pragma once

#include "base/rows.hpp"

namespace starfold {

/// Gives rows keys, such that a cut at the median key leaves two compact halves.
///
/// The key is the place along the rows' principal axis. But where noise spreads them over many
/// axes, their distances from the centre say more about whose neighbours they are, and serve
/// instead.
class ObliqueKeys {
public:
    ObliqueKeys() = default;
    /// Learns from a sample of these rows.
    ObliqueKeys(const Rows& points, const Id* rows, Index size);

    void fill(const Rows& points, const Id* rows, Index size, float* keys) const;

private:
    std::vector<double> center_, axis_;
    double extent_ = 0;
    bool by_radius_ = false;
};

}  // namespace starfold
