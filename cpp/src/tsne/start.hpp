#pragma once

#include "base/random.hpp"
#include "manifold/map_input.hpp"
#include "tsne/layout.hpp"

namespace starfold::sne {

/// Throws unless there is a finite position for each row.
void check_positions(const char* name, MatrixView<double> positions, Index rows, Index dims);

/// Each point at the position of its first row.
Layout given_layout(MatrixView<double> positions, const DistinctRows& distinct);

/// Shrinks a start that is far wider than any map, which the bounded steps could not gather.
Layout within_reach(Layout layout, Job& job);

/// These two are of width 1e-4.
Layout random_layout(Index size, Index dims, const Random& random, Job& job);
Layout pca_layout(const Rows& rows, const DistinctRows& distinct, Index dims,
                  const SearchOptions& search, const Random& random, const Execution& execution);

}  // namespace starfold::sne
