// What a fit needs to know of each column, from the cells that were seen in rows of any weight.
#pragma once

#include "mixture/observations.hpp"
#include "parts/remote.hpp"

namespace starfold {

struct ColumnScales {
    Array<double> medians;
    /// Near the standard deviation for a Gaussian column. Neither outliers nor the gaps between
    /// tight groups widen it. A constant column takes the narrowest of the others.
    Array<double> widths;
};

template <>
struct Wire<ColumnScales> {
    static void put(Question& question, const ColumnScales& scales) {
        put_all(question, scales.medians, scales.widths);
    }
    static ColumnScales take(Hearing& hearing) {
        ColumnScales scales;
        take_all(hearing, scales.medians, scales.widths);
        return scales;
    }
};

/// As check_observations, wherever the rows are. It returns nothing.
Array<double> check_part(const Source&, Job&);

/// The same for whole-number weights as for repeated rows. Throws if a column has no value.
ColumnScales column_scales(const Source&, double total_weight, Job&);

/// The lowest value of each column, and then the highest.
Array<double> bounding_box(const Source&, Job&);

/// That of each part, one after another.
Array<double> part_boxes(const Source&, Job&);

/// `count` rows, with repeats, at even steps of the cumulative weight.
std::vector<Index> spaced_rows(const Source&, double total_weight, Index count);

}  // namespace starfold
