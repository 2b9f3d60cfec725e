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

}  // namespace starfold
