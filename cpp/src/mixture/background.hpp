// The uniform component: its extent, and where the Gaussians should start beside it.
#pragma once

#include "mixture/fit.hpp"

namespace starfold {

/// The rows' bounding box. A constant column gets the width at which it favours no component.
Array<double> background_box(Fit&);

/// A sample of the rows that are denser than if all were spread evenly over the box. In a crowded
/// field, k-means on all rows would divide up the field and not the groups.
Array<double> dense_rows(Fit&, const Array<double>& box);

}  // namespace starfold
