#pragma once

#include "linalg/dense.hpp"
#include "parts/remote.hpp"

namespace starfold {

/// A frame from a few of the rows, which spares a pass over all. It checks nothing.
Frame guess_frame(const Source& rows, Job& job);

/// From the rows' sum of squares in that frame. If not, a value is bad or the few were not typical.
inline bool is_good_guess(double squares) { return squares > 1e-10 && squares < 1e200; }

/// Whether the products of the columns can be taken in 16 bits, and still be as good as the rows.
bool suits_codes(const Rows& rows);

/// The lower triangle of the sum of x x', and below it the sum of x, for the rows in the frame.
/// Each block of a column is rounded to 16 bits, by about 1e-4 of its spread. That averages out
/// over many rows to less than float32's error in a sum, and the products are twice as quick.
Array<double> coded_moments(const Rows& rows, const Frame& frame, Job& job);

/// The same, in those codes or else in double, wherever the rows are.
Array<double> plain_moments(const Source& rows, const Frame& frame, bool coded, Job& job);

Scatter scatter_of(const Source& rows, bool coded, Job& job);

}  // namespace starfold
