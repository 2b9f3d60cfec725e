#pragma once

#include <optional>

#include "centers/center_search.hpp"
#include "centers/wide_search.hpp"

namespace starfold {

/// Finds rows' nearest centres once, by the search that suits their columns, and keeps no bounds.
class Labeller {
public:
    using Body = std::function<void(const Id* rows, const Id* labels, int count)>;

    /// The sample and the centres, which are in its own units, must outlive it.
    Labeller(const Sample& sample, MatrixView<double> centers, Job& job);

    /// Rows in a block of parallel work.
    Index grain() const { return grain_; }

    /// Hands on, a panel at a time, the rows picks[begin] to picks[end - 1]; or with no `picks`,
    /// the rows from `begin` to `end`. Throws for one that is not finite.
    void for_labels(const Id* picks, Index begin, Index end, Job& job, const Body& body) const;

private:
    const Sample& sample_;
    Index grain_;
    std::optional<CenterSearch> narrow_;
    std::optional<WideSearch> wide_;
};

}  // namespace starfold
