#include "kernels/ridge.hpp"

#include "base/check.hpp"
#include "linalg/cholesky.hpp"

namespace starfold {
namespace {

constexpr Index block = 128;

Dense<double> copy_of(Slab<const double> source) {
    Dense<double> copy(source.rows, source.cols);
    copy_cells(copy.all(), source);
    return copy;
}

}  // namespace

// With F F' the inverse of a diagonal block, the factor L has the inverse of F' there, and below it
// the matrix's own columns times F. Each F is kept in its block's place.
void solve_ridge(Dense<double> kernel, double penalty, Dense<double>& targets, Job& job) {
    const Index size = kernel.rows;
    const Slab<double> a = kernel.all(), b = targets.all();
    for (Index i = 0; i < size; ++i) a(i, i) += penalty;
    for (Index top = 0; top < size; top += block) {
        const Index side = std::min(block, size - top), next = top + side, rest = size - next;
        Dense<double> corner = copy_of(a.part(top, top, side, side)), factor(side, side);
        mirror_lower(corner.all(), job);
        require(inverse_cholesky(corner.row(0), side, factor.row(0), job),
                "the inverse transform cannot be fitted, as the kernel of the positions plus alpha "
                "is not positive definite; raise alpha");
        copy_cells(a.part(top, top, side, side), factor.all());
        const Slab<double> solved = b.some_rows(top, side);
        multiply(solved, Update::assign, factor.all().transposed(), copy_of(solved).all(), job);
        if (rest == 0) break;
        const Slab<double> below = a.part(next, top, rest, side);
        multiply(below, Update::assign, copy_of(below).all(), factor.all(), job);
        multiply(a.part(next, next, rest, rest), Update::subtract, below, below.transposed(), job,
                 Part::lower);
        multiply(b.some_rows(next, rest), Update::subtract, below, solved, job);
    }
    for (Index top = (size - 1) / block * block; top >= 0; top -= block) {
        const Index side = std::min(block, size - top);
        const Slab<double> solved = b.some_rows(top, side);
        multiply(solved, Update::assign, a.part(top, top, side, side), copy_of(solved).all(), job);
        if (top == 0) break;
        multiply(b.some_rows(0, top), Update::subtract, a.part(top, 0, side, top).transposed(),
                 solved, job);
    }
}

}  // namespace starfold
