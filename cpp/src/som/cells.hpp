#pragma once

#include "centers/sample.hpp"

namespace starfold {

/// A sample whose cells may be missing, or have errors.
struct Cells {
    Sample sample;
    Rows errors;  ///< With no rows if there are none.
    /// The rows whose cells do not all count alike, and which the plain search cannot place.
    Array<Id> uneven;

    /// Checks the errors.
    Cells(Sample checked, const Rows& cell_errors, Job& job);

    bool has_errors() const { return row_count(errors) > 0; }

    bool is_even() const {
        return sample.remote ? !has_errors() && !sample.remote->whole().gaps : uneven.empty();
    }

    /// Some rows in the frame, with NaN in the cells of which nothing is known.
    Array<double> known_values(const std::vector<Index>& rows, Job& job) const;

    /// Fills in each cell's value and its weight, 1 / error^2, in the frame; zeros if it is
    /// missing.
    void read(Index row, double* values, double* weights) const;
};

template <>
struct Wire<Cells> {
    static void put(Question& question, const Cells& data) { put_all(question, data.sample); }
    static Cells take(Hearing& hearing) {
        return {Wire<Sample>::take(hearing), hearing.part.errors, hearing.job};
    }
};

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
