// An order of elimination that keeps a sparse matrix's factor sparse.
#pragma once

#include "base/check.hpp"
#include "base/parallel.hpp"
#include "linalg/products.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// Variables that are eliminated together. That couples all those which they touch, their border,
/// until a later step, the parent, takes the coupling over.
struct EliminationStep {
    Id pivots = 0;
    Id border = 0;  ///< An upper bound, which is exact unless the matrix has nearly full rows.
    Id parent = -1;
};

struct EliminationOrder {
    std::vector<EliminationStep> steps;
    Array<Id> step_of;  ///< For each variable.
};

/// Each step is the one that adds the fewest entries a pivot (Rothberg & Eisenstat 1998), judged by
/// approximate degrees (Amestoy, Davis & Duff 1996). Reads the pattern of that part, and
/// adds its mirror image.
EliminationOrder minimum_fill_order(SparseView matrix, Part part, Job& job);

}  // namespace starfold
