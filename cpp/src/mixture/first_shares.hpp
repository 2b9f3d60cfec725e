// What the start of a mixture needs of the rows.
#pragma once

#include "base/random.hpp"
#include "mixture/columns.hpp"
#include "mixture/step.hpp"

namespace starfold {

/// Noisy rows as exact ones, with each missing cell at its column's median. Those whose errors are
/// wide beside the columns lose weight: scattered far out, they would otherwise be given components
/// of their own, which then die.
Source exact_rows(const Source&, const ColumnScales&, double total_weight, Job&);

/// Exact rows in widths from the medians; or with no scales, as they are.
Source gauged_rows(const Source&, const ColumnScales& gauge, Job&);

/// The sums of exact rows that all go to one component.
Array<double> whole_moments(const Source&, Shape, VectorView<double> anchors, Job&);

/// The same, when each is shared among all at random.
Array<double> random_moments(const Source&, Shape, const Random&, VectorView<double> anchors, Job&);

/// The same, when each goes to the component that `labels` gives it.
Array<double> labelled_moments(const Observations&, Shape, const Array<Index>& labels,
                               VectorView<double> anchors, Job&);

/// The same for a part, whose labels are those of the nearest `centers` in the gauge.
Array<double> cluster_moments(const Source& part, Shape, const ColumnScales& gauge,
                              const Array<double>& centers, VectorView<double> anchors, Job&);

}  // namespace starfold
