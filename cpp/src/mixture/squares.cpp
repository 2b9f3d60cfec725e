#include "mixture/squares.hpp"

#include "linalg/crossed.hpp"

namespace starfold {

Squares::Squares(Panels& panels, double* sums, Job& job)
    : dims_(column_count(panels.rows)),
      stride_(crossed_stride(dims_)),
      rows_(panels.scratch<double>(depth * stride_)),
      sums_(sums),
      job_(job) {}

void Squares::flush() {
    if (count_ == 0) return;
    const auto add = [sums = sums_](Index i, Index j, simd::Doubles products) {
        double* const target = sums + triangle(i, j);
        __builtin_prefetch(sums + triangle(i + 12, j));  // For the tile after next.
        if (j + simd::lanes<double> <= i + 1) {
            return simd::store(target, simd::load(target) + products);
        }
        for (int lane = 0; j + lane <= i; ++lane) target[lane] += products[lane];
    };
    const Strided<double> rows{rows_, stride_};
    for_crossed(rows, dims_, rows, dims_, std::exchange(count_, 0), Part::lower, add);
    if (dims_ > 100) job_.checkpoint();
}

}  // namespace starfold
