// Borrowed arrays. Making one of a negative size, or of values at a null pointer, throws
// std::invalid_argument, so no function need check for either.
#pragma once

#include <stdexcept>
#include <vector>

#include "starfold/array.hpp"

namespace starfold {
namespace detail {

inline void check_view(const void* data, Index rows, Index cols = 1) {
    if (rows < 0 || cols < 0) throw std::invalid_argument("a view cannot have a negative size");
    if (!data && rows && cols)
        throw std::invalid_argument("a view that is not empty cannot be null");
}

inline void check_sparse_view(const void* values, Index rows, const Index* offsets,
                              const Index* columns) {
    check_view(offsets, rows);
    if (rows && !(values && columns)) check_view(nullptr, offsets[rows]);
}

}  // namespace detail

/// A borrowed, read-only run of values.
template <class T>
struct VectorView {
    const T* data = nullptr;
    Index size = 0;

    VectorView() = default;
    VectorView(const T* first, Index count) : data(first), size(count) {
        detail::check_view(data, size);
    }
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

    MatrixView() = default;
    MatrixView(const T* first, Index height, Index width) : data(first), rows(height), cols(width) {
        detail::check_view(data, rows, cols);
    }

    const T* row(Index i) const { return data + i * cols; }
};

/// A borrowed, square matrix in compressed sparse rows: row i holds the entries offsets[i] to
/// offsets[i + 1], each column at most once. The other cells are zero.
struct SparseView {
    const double* values = nullptr;
    Index size = 0;
    const Index* offsets = nullptr;
    const Index* columns = nullptr;

    SparseView() = default;
    SparseView(const double* entries, Index rows, const Index* starts, const Index* places)
        : values(entries), size(rows), offsets(starts), columns(places) {
        detail::check_sparse_view(values, size, offsets, columns);
    }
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

    DistanceMatrix() = default;
    DistanceMatrix(const T* entries, Index height, Index width, const Index* starts = nullptr,
                   const Index* places = nullptr)
        : values(entries), rows(height), cols(width), offsets(starts), columns(places) {
        if (offsets) detail::check_sparse_view(values, rows, offsets, columns);
        detail::check_view(values, offsets ? 0 : rows, cols);
    }
};

}  // namespace starfold
