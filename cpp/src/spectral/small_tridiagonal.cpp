// QR steps with Wilkinson's shift (Golub & Van Loan, section 8.3).
#include <cmath>

#include "spectral/tridiagonal.hpp"

namespace starfold {

void solve_small_tridiagonal(double* diagonal, const double* beside, Slab<double> vectors) {
    const Index size = vectors.rows, width = simd::padded<double>(size);
    alignas(64) double turned[small_tridiagonal][small_tridiagonal];
    double off[small_tridiagonal], largest = 0;
    for (Index i = 0; i < size; ++i) {
        std::fill_n(turned[i], width, 0.0);
        turned[i][i] = 1, off[i] = i + 1 < size ? beside[i] : 0;
        largest = std::max({largest, std::abs(diagonal[i]), std::abs(off[i])});
    }
    const double negligible = 0x1p-53 * largest + 1e-60;
    for (Index last = size - 1; last > 0;) {
        Index first = last;
        while (first > 0 && std::abs(off[first - 1]) > negligible) --first;
        if (first > 0) off[first - 1] = 0;
        if (first == last) {
            --last;
            continue;
        }
        const double gap = (diagonal[last - 1] - diagonal[last]) / 2;
        const double square = off[last - 1] * off[last - 1];
        const double shift =
            diagonal[last] - square / (gap + std::copysign(std::sqrt(gap * gap + square), gap));
        // The first rotation makes a bulge beside the band, and each later one moves it down.
        double x = diagonal[first] - shift, bulge = off[first];
        for (Index i = first; i < last; ++i) {
            const double squares = x * x + bulge * bulge;
            const double length = squares > 1e-280 ? std::sqrt(squares) : 0;
            const double c = length ? x / length : 1, s = length ? bulge / length : 0;
            if (i > first) off[i - 1] = length;
            const double mixed = s * (diagonal[i + 1] - diagonal[i]) + 2 * c * off[i];
            diagonal[i] += s * mixed, diagonal[i + 1] -= s * mixed;
            x = off[i] = c * mixed - off[i];
            bulge = s * off[i + 1], off[i + 1] *= c;
            for (Index j = 0; j < width; j += simd::lanes<double>) {
                const simd::Doubles a = simd::load(turned[i] + j),
                                    b = simd::load(turned[i + 1] + j);
                simd::store(turned[i] + j, c * a + s * b);
                simd::store(turned[i + 1] + j, c * b - s * a);
            }
        }
    }
    for (Index i = 0; i < size; ++i) std::copy_n(turned[i], size, &vectors(i, 0));
}

}  // namespace starfold
