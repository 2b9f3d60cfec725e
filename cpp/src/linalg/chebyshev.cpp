#include "linalg/chebyshev.hpp"

#include <cmath>
#include <memory>

namespace starfold {

Chebyshev::Chebyshev(double far, double near, double reach)
    : middle_((near + far) / 2), half_width_((near - far) / 2) {
    const double growth = std::acosh(std::abs((reach - middle_) / half_width_));
    while (degree_ < 15 && (degree_ + 2) * growth < 6) degree_ += 2;
}

SymmetricOperator Chebyshev::of(const SymmetricOperator& matrix, Job& job) const {
    SymmetricOperator result = matrix;
    result.cost *= degree_;
    // T_(i+1) = 2 x T_i - T_(i-1), with the terms taking turns in `products` and in the room.
    result.apply = [*this, &matrix, &job, room = std::make_shared<Array<double>>()](
                       const double* vectors, Index count, double* products) {
        const Index size = count * matrix.size;
        room->resize(2 * size);
        double* const product = room->data();
        double* const terms[] = {products, product + size};
        const double *last = vectors, *before = vectors;
        for (int i = 0; i < degree_; ++i) {
            matrix.apply(last, count, product);
            double* const next = terms[i % 2];
            job.for_blocks(size, light_grain, [&](Index begin, Index end) {
                const double factor = (i ? 2 : 1) / half_width_, middle = middle_, back = i > 0;
                for (Index j = begin; j < end; ++j)
                    next[j] = (product[j] - middle * last[j]) * factor - back * before[j];
            });
            before = std::exchange(last, next);
        }
    };
    return result;
}

}  // namespace starfold
