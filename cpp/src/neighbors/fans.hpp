#pragma once

#include "base/check.hpp"
#include "base/parallel.hpp"

namespace starfold {

class KdTree;

inline constexpr int fan_size = 16;

/// The kd-tree taken four levels at a time, which is how searches go down it: one vector
/// operation then tests a query against all the boxes of a *fan*, and the walk branches less.
class Fans {
public:
    static constexpr Id none = -1;

    struct Fan {
        int count;
        Id nodes[fan_size];
        Id fans[fan_size];  ///< That below each node; `none` for a leaf or a pile.
    };

    Fans() = default;
    Fans(const KdTree& tree, Job& job);

    Id size() const { return fans_.size(); }
    /// The top one is number 0.
    const Fan& operator[](Id fan) const { return fans_[fan]; }
    /// For each axis, fan_size lower limits and then fan_size upper ones.
    const double* boxes(Id fan) const { return &boxes_[fan * stride_]; }

private:
    Index stride_ = 0;
    std::vector<Fan> fans_;
    Array<double> boxes_;
};

}  // namespace starfold
