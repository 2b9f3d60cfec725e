#pragma once

#include "base/simd.hpp"
#include "centers/sample.hpp"

namespace starfold {

/// What a step needs to know of the rows, by cluster. Sums over any blocks of rows that share a
/// frame merge by adding their values.
struct CenterSums {
    /// A cluster's values are the weighted sum of its rows, in the frame and padded
    /// to whole vectors, and then these.
    enum Extra {
        weight,    ///< Their total weight.
        squares,   ///< The weighted sum of their squared lengths.
        turnover,  ///< Weight plus squares of the rows that have left, which rounding grows with.
        extras
    };

    Index dims = 0;
    Array<double> values = {};

    Index place_of(Extra extra) const { return simd::padded<double>(dims) + extra; }
    Index width() const { return simd::padded<double>(place_of(extras)); }
    Index clusters() const { return values.size() / width(); }
    const double* of(Index cluster) const { return &values[cluster * width()]; }
    double get(Index cluster, Extra extra) const { return of(cluster)[place_of(extra)]; }

    void merge(const Array<double>& more) {
        for (std::size_t i = 0; i < values.size(); ++i) values[i] += more[i];
    }

    /// Adds a row to one cluster's values; a negative share takes it away.
    template <class T>
    [[gnu::always_inline]] static void add(const T* point, double share, const Frame& frame,
                                           double* sums) {
        const double scale = frame.scale;
        double* const more = sums + simd::padded<double>(frame.dims());
        simd::Doubles parts{};
        simd::for_vectors(point, frame.origin.data(), frame.dims(),
                          [&](Index j, auto value, auto origin) {
                              const simd::Doubles x = (value - origin) * scale;
                              simd::store(sums + j, simd::load(sums + j) + share * x);
                              parts = simd::fma(x, x, parts);
                          });
        const double square = simd::sum(parts);
        using Pair = simd::Vector<double, 2>;
        simd::store(more, Pair{more[weight], more[squares]} + share * Pair{1, square});
        if (share < 0) more[turnover] -= share * (1 + square);
    }

    /// Whether taking rows away has cancelled too many digits, as it does when a cluster empties.
    bool is_worn() const;

    /// The mean variance of the columns, in the frame.
    double variance() const;

    /// Moves each centre that has any weight to the mean of its rows.
    void place(const Frame& frame, Array<double>& centers) const;
};

/// The sum of the centres' squared moves, in the frame.
double squared_shift(const Array<double>& before, const Array<double>& after, const Frame& frame);

/// The values of all the rows as one cluster.
Array<double> overall_sums(const Sample& sample, Job& job);

/// The mean variance of a sample's columns, in the frame.
double mean_variance(const Sample& sample, Job& job);

}  // namespace starfold
