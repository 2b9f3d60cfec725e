// The nearest nodes of rows that may have gaps and errors.
#pragma once

#include "som/cells.hpp"

namespace starfold {

/// A row's two nearest nodes, and its squared distances from them. With errors, those are
/// chi-squared; without, they are in the frame.
struct Match {
    Id node, runner_up;  ///< -1 if there is none.
    double square, next_square;
};

/// Matches the rows that `picks` lists, or all of them if it is null.
Array<Match> match_rows(const Cells& data, MatrixView<double> nodes, const Array<Id>* picks,
                        Job& job);

/// Each row's nearest node, or -1.
Array<Index> winning_nodes(const Cells& data, MatrixView<double> nodes, Job& job);

/// For each node, the weighted sum of its rows' values and then that of their weights, cell by
/// cell, in `width` values.
Array<double> cell_sums(const Cells& data, const Array<double>& prototypes, Index width, Job& job);

}  // namespace starfold
