// The arithmetic of each norm, written once for scalars and vectors of either precision.
//
// Searches compare *reduced* distances, which order as true ones do and are cheaper: for the
// Euclidean norm, squares.
#pragma once

#include "base/simd.hpp"

namespace starfold {

enum class Norm { euclidean, manhattan, chebyshev };

template <Norm norm_, bool periodic_>
struct Geometry {
    static constexpr Norm norm = norm_;
    static constexpr bool periodic = periodic_;
    /// Tiles can use |q - x|^2 = |q|^2 + |x|^2 - 2 q.x: one instruction an axis.
    static constexpr bool by_product = norm == Norm::euclidean && !periodic;

    /// The distance along one axis; unsigned unless the norm squares it.
    template <class V, class Period>
    static V gap(V a, V b, [[maybe_unused]] Period period) {
        if constexpr (periodic) return simd::min(simd::abs(a - b), period - simd::abs(a - b));
        return norm == Norm::euclidean ? a - b : simd::abs(a - b);
    }

    /// Merges the reduced distances along two sets of axes.
    template <class V>
    static V merge(V a, V b) {
        return norm == Norm::chebyshev ? simd::max(b, a)
                                       : a + b;  // A gap of -0 leaves a total of 0.
    }

    /// Adds an axis to a reduced distance.
    template <class V>
    static V add(V total, V gap) {
        return merge(total, norm == Norm::euclidean ? gap * gap : gap);
    }

    /// The same, faster, but rounded differently at each SIMD level: for bounds only.
    template <class V>
    static V add_fused(V total, V gap) {
        return norm == Norm::euclidean ? simd::fma(gap, gap, total) : merge(total, gap);
    }

    /// A step of the tiles in linalg/products.hpp, along axes that do not wrap.
    static constexpr auto step = [](auto sum, auto a, auto b) {
        return add_fused(sum, gap(a, b, 0));
    };

    template <class V>
    static double merge_lanes(V parts) {
        return simd::fold<double>(parts, [](auto a, auto b) { return merge(a, b); });
    }

    /// The reduced distance that every answer is decided by. Its order of operations is fixed, so
    /// it is symmetric, and the same at every SIMD level.
    template <class A, class B>
    static double exact(const A* a, const B* b, const double* periods, int dims) {
        double total;
        exact_to_each<1>(a, &b, periods, dims, &total);
        return total;
    }

    /// The same to several points, whose sums and fetches overlap in time.
    template <int Count, class A, class B>
    static void exact_to_each(const A* a, const B* const* others, const double* periods, int dims,
                              double* totals) {
        constexpr int vectors = 8 / double_lanes;
        simd::Doubles parts[Count][vectors] = {};
        int whole = 0;
        for (; whole + 8 <= dims; whole += 8) {
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                const int i = whole + v * double_lanes;
                const simd::Doubles x = simd::load_widened(a + i), period = simd::load(periods + i);
                STARFOLD_UNROLLED_FOR (int n = 0; n < Count; ++n) {
                    parts[n][v] =
                        add(parts[n][v], gap(x, simd::load_widened(others[n] + i), period));
                }
            }
        }
        STARFOLD_UNROLLED_FOR (int n = 0; n < Count; ++n) {
            STARFOLD_UNROLLED_FOR (int half = vectors / 2; half > 0; half /= 2) {
                STARFOLD_UNROLLED_FOR (int v = 0; v < half; ++v) {
                    parts[n][v] = merge(parts[n][v], parts[n][v + half]);
                }
            }
            double total = whole ? merge_lanes(parts[n][0]) : 0;
            for (int axis = whole; axis < dims; ++axis) {
                total = add(total, gap<double>(a[axis], others[n][axis], periods[axis]));
            }
            totals[n] = total;
        }
    }

    /// Takes the shorter way round the box, keeping the sign.
    template <class V>
    static V nearest_image(V offset, [[maybe_unused]] V period) {
        if constexpr (periodic) {
            offset = offset + offset > period ? offset - period : offset;
            offset = offset + offset < -period ? offset + period : offset;
        }
        return offset;
    }
};

/// Calls body(Geometry<norm, periodic>{}).
template <bool periodic, class Body>
auto with_norm(Norm norm, const Body& body) {
    if (norm == Norm::euclidean) return body(Geometry<Norm::euclidean, periodic>{});
    if (norm == Norm::manhattan) return body(Geometry<Norm::manhattan, periodic>{});
    return body(Geometry<Norm::chebyshev, periodic>{});
}

}  // namespace starfold
