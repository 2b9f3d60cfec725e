// The scores of rows with errors or gaps. Each vector lane solves one row's normal equations.
#pragma once

#include "linalg/dense.hpp"
#include "linalg/panel.hpp"
#include "parts/remote.hpp"

namespace starfold {

inline constexpr Index max_weighted_components = 128;

/// The place of cell (i, j), j <= i, in a packed triangle; and of row i, the size of one.
inline Index packed(Index i, Index j = 0) { return i * (i + 1) / 2 + j; }

/// Inverts a panel of packed, symmetric matrices in place, and solves a panel of right sides. An
/// unknown that the others determine to rounding is set to zero. Adds to `log_determinants`.
void solve_panel(Dense<double>& matrices, const Dense<double>& sides, Dense<double>& solutions,
                 double* log_determinants);

struct WeightedRows {
    /// Checks the shapes, and that no error beside a value is zero, negative or NaN.
    WeightedRows(const Rows& points, const Rows& errors, Job& job);
    /// For rows that are elsewhere, where each part checks its own.
    explicit WeightedRows(const Source& rows)
        : values(rows.points), errors(rows.errors), remote(rows.remote) {}

    bool has_errors() const { return row_count(errors) > 0; }

    Rows values, errors;
    std::shared_ptr<const Remote> remote;
};

template <>
struct Wire<WeightedRows> {
    static void put(Question&, const WeightedRows&) {}
    static WeightedRows take(Hearing& hearing) {
        return {hearing.part.points, hearing.part.errors, hearing.job};
    }
};

/// Rows in a frame, by column. A gap's weight and offset are zero.
struct WeightedPanel {
    explicit WeightedPanel(Index dims) : weights(dims, panel_rows), weighted(dims, panel_rows) {}

    /// By column, `factors` multiply the values, and `typical` weights divide the weights.
    void load(const WeightedRows& rows, const Id* picks, int count, const Frame& frame,
              const double* factors = nullptr, const double* typical = nullptr);
    void load(const WeightedRows& rows, Index first, int count, const Frame& frame,
              const double* factors = nullptr, const double* typical = nullptr);

    Dense<double> weights, weighted;  ///< The inverse variances w, or 1; and w x.
    double squares[panel_rows];       ///< By row: the sum of w x^2,
    double cells[panel_rows];         ///< and the number of cells that are not gaps.
};

class ScoreSolver {
public:
    /// A thread's room. With H = C W C' + diag(ridges), the scores are H^-1 C W x.
    struct Solution {
        explicit Solution(Index count)
            : inverses(packed(count), panel_rows),
              sides(count, panel_rows),
              scores(count, panel_rows) {}

        Dense<double> inverses, sides, scores;
        double log_determinants[panel_rows];
    };

    /// The ridges are the noise's variance over each score's.
    ScoreSolver(Slab<const double> components, std::vector<double> ridges, Job& job);

    /// Unless `shrinks_all`, rows without gaps take no ridge.
    void solve(const WeightedPanel& panel, bool shrinks_all, Solution& solution) const;

private:
    Slab<const double> components_;
    Dense<double> pairs_;  // The products of each two components, cell by cell.
    std::vector<double> ridges_;
};

}  // namespace starfold
