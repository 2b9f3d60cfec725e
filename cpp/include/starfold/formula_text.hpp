// Formulas as people read them.
#pragma once

#include <string>

#include "starfold/formula.hpp"

namespace starfold {

/// The formula as a Python expression in NumPy's names, such as `2*pi*sqrt(length/g)`.
///
/// `names` has one for each column. A name that is not a plain identifier, or that already means
/// something, is written as `col["B-V"]`. With `digits` of 0, numbers are exact, and the text
/// computes what `evaluate` does. Otherwise they are rounded to that many significant digits, but
/// an epoch beside a column keeps its fraction.
/// @throws std::invalid_argument if the formula is malformed, or `digits` is not from 0 to 17.
STARFOLD_API std::string to_text(const Formula&, const std::vector<std::string>& names,
                                 int digits = 0, detail::CpuCheck = {});

/// The same for LaTeX's math mode, without the dollar signs. An odd name is set in square brackets.
STARFOLD_API std::string to_latex(const Formula&, const std::vector<std::string>& names,
                                  int digits = 0, detail::CpuCheck = {});

}  // namespace starfold
