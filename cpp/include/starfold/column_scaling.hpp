#pragma once

#include <limits>

#include "starfold/execution.hpp"
#include "starfold/views.hpp"

namespace starfold {

struct ColumnScalingOptions {
    /// By the median and the interquartile range, or else the mean and the standard deviation.
    bool robust = true;
    /// Values more than this many standard deviations from the centre are left out, and the rest
    /// measured again, until none goes. A robust deviation is that of a Gaussian with the same
    /// quartiles. Must be above 1.
    double clip = std::numeric_limits<double>::infinity();
};

/// One value of each for every column.
struct ColumnScales {
    Array<double> centers;
    Array<double> scales;       ///< Zero for a constant column, which cannot be divided by it.
    Array<double> lows, highs;  ///< The values between which clipping keeps a cell.
    /// 1 if the quartiles are equal. The scale is then the median offset of the values that differ.
    Array<std::uint8_t> tied;
};

/// The centre and the spread of each column. NaN cells are left out.
/// @throws std::invalid_argument for a column with no value, or with one beyond +-1e150.
template <class T>
STARFOLD_API ColumnScales column_scales(MatrixView<T> points, const ColumnScalingOptions& = {},
                                        const Execution& = {});

/// (x - center) / scale for each cell, by row. NaN stays NaN.
/// @throws std::invalid_argument if a result is infinite.
template <class T>
STARFOLD_API Array<T> scale_columns(MatrixView<T> points, VectorView<double> centers,
                                    VectorView<double> scales, const Execution& = {});

/// The inverse of scale_columns.
template <class T>
STARFOLD_API Array<T> unscale_columns(MatrixView<T> scaled, VectorView<double> centers,
                                      VectorView<double> scales, const Execution& = {});

}  // namespace starfold
