#pragma once

#include "base/parallel.hpp"
#include "manifold/near_lists.hpp"

namespace starfold {

/// Node i has the edges offsets[i] to offsets[i + 1], and each edge is listed from both ends.
/// A node's own neighbours come first, nearest first; then, ascending, the nodes that only list it.
struct SymmetricGraph {
    Array<Index> offsets;
    Array<Id> columns;
    Array<float> weights;

    Index size() const { return offsets.size() - 1; }
};

/// Replaces `count` weights by what they make together with those of the ways back.
using JoinWeights = std::function<void(float* weights, const float* back, Index count)>;

SymmetricGraph join_directions(NearLists directed, const JoinWeights& join, Job& job);

/// Consumes lists whose `distances` the caller has overwritten with weights. An edge gets the
/// weight combine(there, back), in which a direction that is not listed is 0. For the two ends to
/// agree to the bit, `combine` must commute.
template <class Combine>
SymmetricGraph symmetrize(NearLists directed, const Combine& combine, Job& job) {
    const auto join = [&](float* weights, const float* back, Index count) {
        for (Index i = 0; i < count; ++i) weights[i] = combine(weights[i], back[i]);
    };
    return join_directions(std::move(directed), join, job);
}

}  // namespace starfold
