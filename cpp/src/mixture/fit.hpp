// What the fits of all mixtures share: their checks, their starts and their climb.
#pragma once

#include <cmath>

#include "mixture/columns.hpp"
#include "mixture/step.hpp"
#include "starfold/gaussian_mixture.hpp"

namespace starfold {

struct Fit {
    /// Checks the rows and the options.
    Fit(const Source&, const MixtureOptions&, const Execution&);

    /// The components that `rows`, which are the fit's own or some of them, are first shared among.
    Estimate first_estimate(const Source& rows, Index restart);

    /// Climbs from each start, and keeps the highest. start(restart) gives a Result, and
    /// step(result) improves it and returns its lower bound.
    template <class Result, class Start, class Step>
    Result best_climb(const Start& start, const Step& step) {
        const Index restarts = fully_given() || max_steps == 0 ? 1 : options.restarts;
        Result best;
        for (Index restart = 0; restart < restarts; ++restart) {
            Result result = start(restart);
            double last = options.initial_bound;
            for (Index n = 0; n < max_steps && !result.converged; ++n) {
                job.stage("Fitting", n, max_steps);
                const double bound = step(result);
                result.lower_bounds.push_back(bound);
                result.converged = std::abs(bound - last) < tolerance;
                last = bound;
            }
            if (restart == 0 || last > best.lower_bounds.back()) best = std::move(result);
        }
        return best;
    }

    /// Whether the options leave nothing of the start to be found.
    bool fully_given() const {
        return !given.weights.empty() && !given.means.empty() && !given.covariances.empty();
    }

    const Source& data;
    const MixtureOptions& options;
    const Execution& execution;
    Job job;
    Shape shape;
    double tolerance;
    Index max_steps;
    double total_weight;
    ColumnScales scales;
    Regularizer regularizer;
    Mixture given;  ///< The options' initial values, with any precisions turned into covariances.
};

}  // namespace starfold
