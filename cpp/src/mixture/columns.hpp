// What a fit needs to know of each column, from the cells that were seen in rows of any weight.
#pragma once

#include "mixture/observations.hpp"

namespace starfold {

struct ColumnScales {
    Array<double> medians;
    /// Near the standard deviation for a Gaussian column. Neither outliers nor the gaps between
    /// tight groups widen it. A constant column takes the narrowest of the others.
    Array<double> widths;
};

/// The same for whole-number weights as for repeated rows. Throws if a column has no value.
ColumnScales column_scales(const Observations&, double total_weight, Job&);

/// The lowest value of each column, and then the highest.
Array<double> bounding_box(const Observations&, Job&);

/// `count` rows, with repeats, at even steps of the cumulative weight.
std::vector<Index> spaced_rows(const Observations&, double total_weight, Index count);

}  // namespace starfold
