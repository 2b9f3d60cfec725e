#pragma once

#include "linalg/dense.hpp"
#include "linalg/frame.hpp"

namespace starfold {

/// y = (x - origin) M + intercept, in one pass over the rows. The origin is taken away in double.
/// The method depends on M's shape alone, so no row affects another.
template <class T>
class AffineMap {
public:
    /// One of `origin` and `intercept` is empty. M is borrowed, and is a whole matrix or the
    /// transpose of one.
    AffineMap(VectorView<double> origin, Slab<const double> matrix, VectorView<double> intercept,
              Job& job);

    /// Fills `images`, a row for each. False if a value is not finite; an overflow may also be.
    bool apply(MatrixView<T> rows, T* images, Job& job) const;

private:
    enum class Method {
        dots,     ///< Few outputs of many inputs: vectors run along a row.
        tiles,    ///< M stays in the first cache, ready for the register tile.
        blocked,  ///< The general product.
    };

    void by_dots(MatrixView<T> rows, T* images) const;
    /// An image that is shorter than a vector spills over the next ones, which are written after
    /// it, and past the end. The `upcoming` rows are fetched meanwhile.
    void by_tiles(MatrixView<T> rows, T* images, const T* upcoming) const;
    void by_blocks(MatrixView<T> rows, T* images) const;

    Index inputs_, outputs_;
    Frame frame_;
    Slab<const double> given_;
    Method method_;
    Array<T> cells_, intercept_;  // As the method reads them, unless it can read M as given.
};

}  // namespace starfold
