// The plan of a sparse factorisation, which follows from the matrix's pattern alone.
#pragma once

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "linalg/products.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// A forest of fronts: dense blocks, each of which eliminates some variables and leaves an update
/// to its parent. Fronts and variables are numbered from the roots down, depth first, and are
/// eliminated from the last to the first.
struct FrontTree {
    struct Node {
        Id first, pivots;  ///< Its own variables.
        Id end;            ///< One past its last descendant.
    };

    /// A run of whole subtrees, which one thread can take.
    struct Branch {
        Id begin, end;
    };

    std::vector<Node> nodes;
    std::vector<Branch> branches;
    std::vector<Id> trunk;  ///< The fronts above the branches, ascending.
    Array<Id> number_of;    ///< The variable of each of the matrix's rows.
    /// The cost of factorising, if no pivot has to be put off.
    double operations = 0, bytes = 0;

    /// What is read of the matrix: the lower triangle of a symmetric one, or all of any other.
    Part part = Part::lower;

    static FrontTree of(SparseView matrix, Job& job, Part part = Part::lower);

    /// One front, for a dense matrix.
    static FrontTree single(Id size);

    template <class Visit>
    void for_children(Id front, const Visit& visit) const {
        for (Id child = front + 1; child < nodes[front].end; child = nodes[child].end) visit(child);
    }
};

}  // namespace starfold
