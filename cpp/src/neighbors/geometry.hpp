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

    template <class V>
    static double merge_lanes(V parts) {
        return simd::fold<double>(parts, [](auto a, auto b) { return merge(a, b); });
    }

    /// The reduced distance that every answer is decided by. Its order of operations is fixed, so
    /// it is symmetric, and the same at every SIMD level.
    template <class A, class B>
    static double exact(const A* a, const B* b, const double* periods, int dims) {
        constexpr int width = simd::lanes<double>, vectors = 8 / width;
        double total = 0;
        int axis = 0;
        if (dims >= 8) {
            simd::Doubles parts[vectors] = {};
            for (; axis + 8 <= dims; axis += 8) {
                for (int v = 0, i = axis; v < vectors; ++v, i += width) {
                    parts[v] =
                        add(parts[v], gap(simd::load_widened(a + i), simd::load_widened(b + i),
                                          simd::load(periods + i)));
                }
            }
            for (int half = vectors / 2; half > 0; half /= 2) {
                for (int v = 0; v < half; ++v) parts[v] = merge(parts[v], parts[v + half]);
            }
            total = merge_lanes(parts[0]);
        }
        for (; axis < dims; ++axis) {
            total = add(total, gap<double>(a[axis], b[axis], periods[axis]));
        }
        return total;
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

}  // namespace starfold
