#include "mixture/convolved.hpp"

#include "base/exp_log.hpp"

namespace starfold {
namespace {

using simd::Doubles;

/// `sum`, plus the products of `count` pairs.
[[gnu::always_inline]] inline Bundle add_products(Bundle sum, const Bundle* a, const Bundle* b,
                                                  Index count) {
    for (Index t = 0; t < count; ++t) sum = fma(a[t], b[t], sum);
    return sum;
}

}  // namespace

Convolved::Convolved(Shape shape, Job& job)
    : shape_(shape),
      job_(job),
      lower_(shape.second_size()),
      solution_(shape.dims),
      pivots_(shape.dims),
      reciprocals_(shape.dims),
      work_(shape.dims) {}

// `lower` holds minus L, so that every step adds.
void Convolved::factorize(const NoisyRows& rows, int i, const double* mean,
                          const double* covariance) {
    const Index dims = shape_.dims;
    const bool coupled = shape_.matrices();
    Bundle *const lower = lower_.data(), *const solution = solution_.data(),
                  *const pivots = pivots_.data(), *const work = work_.data();
    for (Index j = 0; j < dims; ++j) {
        checkpoint(j);
        const Bundle diagonal = rows.variance(j, i) + covariance[coupled ? j * dims + j : j];
        Bundle rest = diagonal, offset = rows.value(j, i) - mean[j];
        for (Index t = 0; coupled && t < j; ++t) {
            const Bundle entry = lower[triangle(j, t)];
            work[t] = -(entry * pivots[t]);
            rest = fma(entry, work[t], rest);
            offset = fma(entry, solution[t], offset);
        }
        solution[j] = offset;
        // Rounding must not make a pivot negative where nearly singular errors dominate.
        const Bundle seen = rows.seen(j, i);
        pivots[j] = where_positive(seen, each(simd::max<Doubles>, rest, diagonal * 1e-16), 1);
        const Bundle reciprocal = reciprocals_[j] = seen / pivots[j];
        for (Index a = j + 1; coupled && a < dims; ++a) {
            Bundle entry = covariance[j * dims + a];
            if (rows.correlated) entry = entry + rows.covariance(a, j, i);
            lower[triangle(a, j)] = -reciprocal * add_products(entry, lower + triangle(a), work, j);
        }
    }
}

Bundle Convolved::deviance() const {
    // The determinant's exponent is kept apart, so that no scale of the columns overflows it.
    using Bits = simd::Format<Doubles>::Bits;
    const Bits one = (Bits)simd::broadcast(1.0), integer = (Bits)simd::broadcast(0x1p52);
    const auto exponent_of = [=](Doubles x) {
        return (Doubles)((Bits)x >> 52 | integer) - (0x1p52 + 1023);
    };
    const auto fraction_of = [=](Doubles x) { return (Doubles)((Bits)x << 12 >> 12 | one); };
    Bundle squares = 0, exponent = 0, fraction = 1;
    for (Index j = 0; j < shape_.dims; ++j) {
        squares = fma(solution_[j] * reciprocals_[j], solution_[j], squares);
        const Bundle product = fraction * pivots_[j];
        exponent = exponent + each(exponent_of, product);
        fraction = each(fraction_of, product);
    }
    return squares + fma(exponent, log_two, each([](Doubles x) { return simd::log(x); }, fraction));
}

void Convolved::invert() {
    const Index dims = shape_.dims;
    const bool coupled = shape_.matrices();
    Bundle *const lower = lower_.data(), *const solution = solution_.data(),
                  *const work = work_.data();
    const Bundle* const reciprocals = reciprocals_.data();
    // M, the inverse of L, replaces it a column at a time.
    for (Index j = 0; coupled && j < dims; ++j) {
        checkpoint(j);
        for (Index a = j + 1; a < dims; ++a) {
            Bundle* const entry = lower + triangle(a, j);
            work[a] = *entry = add_products(*entry, entry + 1, work + j + 1, a - j - 1);
        }
    }
    // The inverse of T is M' M / D. Its row a needs only the rows of M from a on.
    for (Index a = 0; a < dims; ++a) {
        checkpoint(a);
        Bundle diagonal = reciprocals[a], solved = solution[a] * reciprocals[a];
        for (Index t = a + 1; coupled && t < dims; ++t) {
            work[t] = lower[triangle(t, a)] * reciprocals[t];
            diagonal = fma(work[t], lower[triangle(t, a)], diagonal);
            solved = fma(work[t], solution[t], solved);
        }
        lower[coupled ? triangle(a, a) : a] = diagonal;
        solution[a] = solved;
        for (Index j = 0; coupled && j < a; ++j) {
            const Bundle* entry = lower + triangle(a, j);
            Bundle sum = *entry * reciprocals[a];
            for (Index t = a + 1; t < dims; ++t) sum = fma(work[t], *(entry += t), sum);
            lower[triangle(a, j)] = sum;
        }
    }
}

}  // namespace starfold
