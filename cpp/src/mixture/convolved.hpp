#pragma once

#include "base/exp_log.hpp"
#include "mixture/observations.hpp"
#include "mixture/shape.hpp"

namespace starfold {

/// T = L D L', for a vector of rows, where T is a component's covariance plus each row's. A missing
/// cell is one of infinite variance: its 1 / D is zero, which removes it from all that follows.
/// `Dims` is the number of columns, or 0 for any.
template <int Dims>
class Convolved {
public:
    using Doubles = simd::Doubles;

    explicit Convolved(Index dims) : dims_(dims) {
        if constexpr (Dims == 0) store_.resize(triangle(dims) + 4 * dims);
    }

    Index dims() const { return Dims ? Dims : dims_; }

    [[gnu::always_inline]] void factorize(const NoisyRows& rows, int i, const double* mean,
                                          const double* covariance) {
        const Index d = dims();
        STARFOLD_UNROLLED_FOR (Index j = 0; j < d; ++j) {
            const Doubles diagonal = rows.variance(j, i) + covariance[j * d + j];
            Doubles rest = diagonal, offset = rows.value(j, i) - mean[j];
            STARFOLD_UNROLLED_FOR (Index t = 0; t < j; ++t) {
                work(t) = -lower(j, t) * pivot(t);
                rest = simd::fma(lower(j, t), work(t), rest);
                offset = simd::fma(-lower(j, t), solution(t), offset);
            }
            solution(j) = offset;
            // Rounding must not make a pivot negative where nearly singular errors dominate.
            const Doubles seen = rows.seen(j, i), one = simd::broadcast(1.0);
            pivot(j) = seen > 0 ? simd::max(rest, diagonal * 1e-16) : one;
            reciprocal(j) = seen / pivot(j);
            STARFOLD_UNROLLED_FOR (Index a = j + 1; a < d; ++a) {
                Doubles sum = simd::broadcast(covariance[a * d + j]);
                if (rows.correlated) sum += rows.covariance(a, j, i);
                STARFOLD_UNROLLED_FOR (Index t = 0; t < j; ++t) {
                    sum = simd::fma(lower(a, t), work(t), sum);
                }
                lower(a, j) = sum * reciprocal(j);
            }
        }
    }

    /// After `factorize`: the squared distance plus the logarithm of the determinant.
    [[gnu::always_inline]] Doubles deviance() {
        using Bits = simd::Format<Doubles>::Bits;
        // The determinant's exponent is kept apart, so that no scale of the columns overflows it.
        const Bits one = (Bits)simd::broadcast(1.0);
        Doubles squares{}, fraction = (Doubles)one;
        Bits exponents{};
        const Index d = dims();
        STARFOLD_UNROLLED_FOR (Index j = 0; j < d; ++j) {
            squares = simd::fma(solution(j) * reciprocal(j), solution(j), squares);
            const Bits product = (Bits)(fraction * pivot(j));
            exponents += product >> 52;
            fraction = (Doubles)((product << 12 >> 12) | one);
        }
        const Doubles power =
            (Doubles)(exponents | (Bits)simd::broadcast(0x1p52)) - (0x1p52 + 1023.0 * d);
        return squares + simd::log(fraction) + power * 0.6931471805599453;
    }

    /// After `factorize`: makes `lower` the inverse of T, and `solution` its product with the
    /// rows' offsets from the mean.
    [[gnu::always_inline]] void invert() {
        const Index d = dims();
        STARFOLD_UNROLLED_FOR (Index a = 1; a < d; ++a) {
            STARFOLD_UNROLLED_FOR (Index j = 0; j < a; ++j) {
                Doubles sum = lower(a, j);
                STARFOLD_UNROLLED_FOR (Index t = j + 1; t < a; ++t) {
                    sum = simd::fma(lower(a, t), lower(t, j), sum);
                }
                lower(a, j) = -sum;
            }
        }
        // With M the inverse of L, that of T is M' M / D. Row a needs only the rows from a on.
        STARFOLD_UNROLLED_FOR (Index a = 0; a < d; ++a) {
            Doubles diagonal = reciprocal(a), solved = solution(a) * reciprocal(a);
            STARFOLD_UNROLLED_FOR (Index t = a + 1; t < d; ++t) {
                work(t) = lower(t, a) * reciprocal(t);
                diagonal = simd::fma(work(t), lower(t, a), diagonal);
                solved = simd::fma(work(t), solution(t), solved);
            }
            lower(a, a) = diagonal;
            solution(a) = solved;
            STARFOLD_UNROLLED_FOR (Index j = 0; j < a; ++j) {
                Doubles sum = lower(a, j) * reciprocal(a);
                STARFOLD_UNROLLED_FOR (Index t = a + 1; t < d; ++t) {
                    sum = simd::fma(work(t), lower(t, j), sum);
                }
                lower(a, j) = sum;
            }
        }
    }

    Doubles& lower(Index a, Index b) { return store_[4 * dims() + triangle(a, b)]; }
    Doubles& solution(Index j) { return store_[j]; }

private:
    Doubles& pivot(Index j) { return store_[dims() + j]; }
    Doubles& reciprocal(Index j) { return store_[2 * dims() + j]; }
    Doubles& work(Index j) { return store_[3 * dims() + j]; }

    Index dims_;
    std::conditional_t<Dims == 0, Array<Doubles>, std::array<Doubles, triangle(Dims) + 4 * Dims>>
        store_;
};

}  // namespace starfold
