#pragma once

#include <vector>

#include "starfold/array.hpp"

namespace starfold {

/// A borrowed, read-only run of values.
template <class T>
struct VectorView {
    const T* data = nullptr;
    Index size = 0;

    VectorView() = default;
    VectorView(const T* first, Index count) : data(first), size(count) {}
    template <class Allocator>
    VectorView(const std::vector<T, Allocator>& values)
        : data(values.data()), size(static_cast<Index>(values.size())) {}

    const T& operator[](Index i) const { return data[i]; }
    const T* begin() const { return data; }
    const T* end() const { return data + size; }
};

/// A borrowed, read-only, row-major matrix of float or double: one object a row.
template <class T>
struct MatrixView {
    const T* data = nullptr;
    Index rows = 0;
    Index cols = 0;

    const T* row(Index i) const { return data + i * cols; }
};

/// A borrowed, square matrix in compressed sparse rows: row i holds the entries offsets[i] to
/// offsets[i + 1], each column at most once. The other cells are zero.
struct SparseView {
    const double* values = nullptr;
    Index size = 0;
    const Index* offsets = nullptr;
    const Index* columns = nullptr;
};

/// Borrowed precomputed distances, from one object a row to one reference object a column.
///
/// Dense and row-major if `offsets` is null. Otherwise in compressed sparse rows: row i holds the
/// entries offsets[i] to offsets[i + 1], each column at most once, and a pair that is not stored
/// is infinitely far apart. An object's distance to itself counts as zero, whatever is stored.
template <class T>
struct DistanceMatrix {
    const T* values = nullptr;
    Index rows = 0;
    Index cols = 0;
    const Index* offsets = nullptr;
    const Index* columns = nullptr;
};

}  // namespace starfold
