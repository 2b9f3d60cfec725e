#pragma once

#include <optional>

#include "base/simd.hpp"
#include "centers/sample.hpp"

namespace starfold {

/// What a step needs to know of the rows, by cluster. Sums over any blocks of rows that share a
/// frame merge by adding their values.
///
/// Each row is taken in the frame, with a 1 after its last column. A cluster's values are the
/// weighted sum of its rows, which so ends in their weight, in whole vectors; and then a vector of
/// *turnover*, the weighted size of the rows that have left, which rounding grows with. After all
/// the clusters comes the weighted sum of the rows' squared lengths.
struct CenterSums {
    Index dims = 0;
    Array<double> values = {};

    static Index width(Index dims) { return simd::padded<double>(dims + 1) + double_lanes; }
    static Index length(Index dims, Index clusters) { return clusters * width(dims) + 1; }

    Index width() const { return width(dims); }
    Index clusters() const { return values.size() / width(); }
    double* of(Index cluster) { return &values[cluster * width()]; }
    const double* of(Index cluster) const { return &values[cluster * width()]; }
    double weight(Index cluster) const { return of(cluster)[dims]; }
    double squares() const { return values.back(); }

    void merge(const Array<double>& more) {
        for (std::size_t i = 0; i < values.size(); ++i) values[i] += more[i];
    }

    /// Whether taking rows away has cancelled too many digits, as it does when a cluster empties.
    bool is_worn(Index cluster) const;

    /// The mean variance of the columns, in the frame.
    double variance() const;

    /// The weighted sum of squared distances from `centers`, in the frame, unless the clusters are
    /// so tight that too many of its digits cancel.
    std::optional<double> inertia(const Frame& frame, const Array<double>& centers) const;

    /// Moves each centre that has any weight to the mean of its rows.
    void place(const Frame& frame, Array<double>& centers, Job& job) const;
};

/// Adds rows to the values of clusters, and takes them away. A loop should work on its own copy,
/// which then stays in registers.
class Tally {
public:
    /// `shifts`, from shifts_of, must outlive it.
    Tally(const Frame& frame, const Array<double>& shifts)
        : dims_(frame.dims()), scale_(frame.scale), shifts_(shifts.data()) {}

    /// What turns a scaled row, padded with zeros, into one in the frame and its 1.
    static Array<double> shifts_of(const Frame& frame);

    template <class T>
    [[gnu::always_inline]] void add(const T* point, double weight, double* to) {
        simd::Doubles squares{};
        for_parts(point, [&](Index j, simd::Doubles x, simd::Doubles without_one) {
            accumulate(to + j, weight, x);
            squares = simd::fma(without_one, without_one, squares);
        });
        squares_ = simd::fma(squares, simd::broadcast(weight), squares_);
    }

    template <class T>
    [[gnu::always_inline]] void take(const T* point, double weight, double* from) const {
        simd::Doubles size{};
        const Index end = for_parts(point, [&](Index j, simd::Doubles x, simd::Doubles) {
            accumulate(from + j, -weight, x);
            size = simd::max(size, simd::abs(x));
        });
        accumulate(from + end, weight, size);
    }

    /// The weighted sum of the squared lengths of the rows that have been added.
    double squares() const { return simd::sum(squares_); }

private:
    static void accumulate(double* sums, double weight, simd::Doubles x) {
        simd::store(sums, simd::fma(x, simd::broadcast(weight), simd::load(sums)));
    }

    /// Calls body(j, a vector of the row from j on, the same without the 1). Returns their end.
    template <class T, class Body>
    [[gnu::always_inline]] Index for_parts(const T* point, const Body& body) const {
        const Index whole = dims_ & -double_lanes;
        const simd::Doubles scale = simd::broadcast(scale_);
        for (Index j = 0; j < whole; j += double_lanes) {
            const auto x = simd::fma(simd::load_widened(point + j), scale, simd::load(shifts_ + j));
            body(j, x, x);
        }
        const simd::Doubles last = simd::load_first(point + whole, dims_ - whole);
        body(whole, simd::fma(last, scale, simd::load(shifts_ + whole)),
             simd::fma(last, scale, simd::load(shifts_ + whole + double_lanes)));
        return whole + double_lanes;
    }

    simd::Doubles squares_{};
    Index dims_;
    double scale_;
    const double* shifts_;
};

/// The sum of the centres' squared moves, in the frame.
double squared_shift(const Array<double>& before, const Array<double>& after, const Frame& frame);

/// The values of all the rows as one cluster.
Array<double> overall_sums(const Sample& sample, Job& job);

/// The mean variance of a sample's columns, in the frame.
double mean_variance(const Sample& sample, Job& job);

}  // namespace starfold
