#pragma once

#include "starfold/centers.hpp"

namespace starfold {

struct MiniBatchOptions {
    Index clusters = 8;
    StartOptions start = {};  ///< The starts are compared on a sample, and only the best is run.
    Index start_rows = 3072;  ///< The size of the samples on which starts are seeded and compared.
    Index batch_size = 1024;  ///< Raising it makes each step slower and less noisy.
    Index max_epochs = 100;
    double tolerance = 0;  ///< As for k-means; 0 turns this test off.
    /// Stop after this many batches without a new low of the smoothed inertia; negative is never.
    Index patience = 10;
    /// Now and then, centres that have had less than this share of the busiest one's rows move to
    /// random rows. Raising it spends fewer centres on outliers.
    double reassignment_ratio = 0.01;
    VectorView<double> weights = {};  ///< One a row; empty means 1 each.
};

/// A model, and all that is needed to go on training it.
struct MiniBatchModel {
    Array<double> centers;  ///< One a row.
    Array<double> counts;   ///< The weight that each centre has been given so far.
    Index steps = 0;
    Index rows_since_reassignment = 0;
    double inertia = 0;  ///< An estimate, from the latest batches.
};

/// k-means from random batches of rows (Sculley 2010). `nearest_centers` then labels the rows.
/// @throws std::invalid_argument naming the option, its value and the valid range.
template <class T>
STARFOLD_API MiniBatchModel minibatch_kmeans(MatrixView<T> points, const MiniBatchOptions& = {},
                                             const Execution& = {});

/// One step, with all of `points` as its batch. A model with no centres takes its start from them.
template <class T>
STARFOLD_API MiniBatchModel minibatch_step(MiniBatchModel, MatrixView<T> points,
                                           const MiniBatchOptions& = {}, const Execution& = {});

}  // namespace starfold
