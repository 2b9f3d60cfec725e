// Dense matrices, and their general product.
#pragma once

#include "base/parallel.hpp"
#include "linalg/products.hpp"
#include "starfold/views.hpp"

namespace starfold {

/// A borrowed part of a matrix, or of its transpose.
template <class T>
struct Slab {
    T* data;
    Index rows, cols, row_step, col_step = 1;

    T& operator()(Index i, Index j) const { return data[i * row_step + j * col_step]; }
    Slab transposed() const { return {data, cols, rows, col_step, row_step}; }
    Slab part(Index top, Index left, Index height, Index width) const {
        return {data + top * row_step + left * col_step, height, width, row_step, col_step};
    }
    Slab some_rows(Index top, Index height) const { return part(top, 0, height, cols); }
    Slab some_cols(Index left, Index width) const { return part(0, left, rows, width); }
    operator Slab<const T>() const { return {data, rows, cols, row_step, col_step}; }
};

/// A row-major matrix that owns its values, which start unset.
template <class T>
struct Dense {
    Index rows = 0, cols = 0;
    Array<T> values;

    Dense() = default;
    Dense(Index height, Index width) : rows(height), cols(width), values(height * width) {}

    T* row(Index i) { return values.data() + i * cols; }
    const T* row(Index i) const { return values.data() + i * cols; }
    Slab<T> all() { return {values.data(), rows, cols, cols}; }
    Slab<const T> all() const { return {values.data(), rows, cols, cols}; }
};

inline Dense<double> copy_of(MatrixView<double> matrix) {
    Dense<double> copy(matrix.rows, matrix.cols);
    std::copy_n(matrix.data, copy.values.size(), copy.row(0));
    return copy;
}

/// `target` has a col_step of 1, and `source` may be a transpose.
void copy_cells(Slab<double> target, Slab<const double> source);

/// Makes a square matrix symmetric, from its lower triangle.
void mirror_lower(Slab<double> matrix, Job& job);

/// What a product does to its target.
enum class Update { assign, add, subtract };

/// Updates `target`, whose col_step is 1, with a times b, on the calling thread. With Part::lower,
/// the cells above the diagonal may or may not be updated. No cell depends on the other rows of
/// `a` or columns of `b`.
void multiply(Slab<double> target, Update, Slab<const double> a, Slab<const double> b,
              Part = Part::whole);
void multiply(Slab<float> target, Update, Slab<const float> a, Slab<const float> b,
              Part = Part::whole);

/// The same on all threads, which share out the target. Not for use inside a task.
void multiply(Slab<double> target, Update, Slab<const double> a, Slab<const double> b, Job& job,
              Part = Part::whole);
void multiply(Slab<float> target, Update, Slab<const float> a, Slab<const float> b, Job& job,
              Part = Part::whole);

}  // namespace starfold
