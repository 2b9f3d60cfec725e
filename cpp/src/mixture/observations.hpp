// Checking the rows and their errors, and reading those that are noisy.
#pragma once

#include "mixture/bundle.hpp"
#include "mixture/panels.hpp"
#include "starfold/mixture.hpp"

namespace starfold {

void require_columns(const Rows&, Index dims);

/// Throws unless the rows have `dims` columns of usable values, and valid errors where they have a
/// value.
void check_observations(const Observations&, Index dims, Job&);

/// Copies a row, with NaN for each missing cell.
void copy_seen(const Observations&, Index row, double* point);

/// One thread's current noisy rows. A missing cell has zero for its value and for all its errors.
class NoisyRows {
public:
    explicit NoisyRows(const Observations&);

    void load(Index first, int count);

    // Each gives the bundle that starts at row i.
    Bundle value(Index axis, int i) const { return column(values_, axis, i); }
    Bundle seen(Index axis, int i) const { return column(seen_, axis, i); }  ///< 1 or 0.
    Bundle variance(Index axis, int i) const {
        return column(errors_, correlated ? axis * (dims + 1) : axis, i);
    }
    /// Only if `correlated`.
    Bundle covariance(Index a, Index b, int i) const { return column(errors_, a * dims + b, i); }

    const Index dims;
    const bool correlated;

private:
    static Bundle column(const Array<double>& panel, Index axis, int i) {
        return Bundle::load(panel.data() + axis * panel_rows + i);
    }

    const Observations& data_;
    Frame frame_, error_frame_;
    Array<double> values_, seen_, errors_;
};

}  // namespace starfold
