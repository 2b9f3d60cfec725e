// Public templates are compiled in the core, once for each type of input.
#pragma once

#define STARFOLD_FOR_EACH_PRECISION(MACRO) MACRO(float) MACRO(double)

#define STARFOLD_FOR_EACH_INPUT(MACRO) \
    MACRO(MatrixView<float>)           \
    MACRO(MatrixView<double>)          \
    MACRO(DistanceMatrix<float>)       \
    MACRO(DistanceMatrix<double>)
