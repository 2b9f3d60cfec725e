// Stored symmetric matrices as operators. Each borrows its matrix and its job.
#pragma once

#include "linalg/dense.hpp"
#include "starfold/eigsh.hpp"

namespace starfold {

/// It reads the lower triangle only.
template <class T>
SymmetricOperator dense_operator(MatrixView<T> matrix, Job& job);

/// @throws std::invalid_argument if the structure is broken.
SymmetricOperator sparse_operator(SparseView matrix, Job& job);

}  // namespace starfold
