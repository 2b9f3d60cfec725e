// Tables with a value for every pair of rows, computed a piece at a time.
#pragma once

#include <optional>

#include "linalg/dense.hpp"
#include "linalg/panel.hpp"
#include "neighbors/space.hpp"

namespace starfold {

/// A value for each query and each reference. It depends on no other query, and is the same with
/// the two swapped. The rows and the space are borrowed.
class PairTable {
public:
    /// Turns sums into the table's values, in place. Their count is a whole number of vectors.
    using Finish = std::function<void(double* sums, Index count)>;

    /// Values that are given, a row for each query.
    explicit PairTable(const Rows& values) : queries_(values), columns_(column_count(values)) {}
    /// Reduced distances in a frame or, without a norm, dot products.
    PairTable(const Rows& queries, const Rows& references, Frame frame, std::optional<Norm> norm,
              Finish finish, Job& job);
    /// The distances between coordinates of a space or, if `reduced`, what orders as they do.
    PairTable(const Rows& queries, const Rows& references, const Space& space, bool reduced,
              Job& job);

    /// With many axes, takes squared distances from dot products, and if `rough` takes the short
    /// sums of those in float: each is up to twice as fast. Either is passed over if its rounding
    /// would be large beside `square`, the least squared distance that matters.
    void favor_speed(bool rough, double square);

    bool is_given() const { return panels_.empty(); }
    double given(Index row, Index column) const {
        return std::visit([=](auto view) -> double { return view.row(row)[column]; }, queries_);
    }
    Index dims() const { return frame_.dims(); }
    Index rows() const { return row_count(queries_); }
    Index columns() const { return columns_; }
    /// The row length that holds whole panels.
    Index stride() const { return panel_count(columns_) * panel_rows; }

    /// A few queries, ready to be measured.
    class Strip {
    public:
        /// The `count` from `first` on, among all queries or among those that `picks` lists.
        Strip(const PairTable& table, Index first, Index count, const Index* picks = nullptr);

        /// Writes `width` columns from `left` on, both multiples of the vector length. Those past
        /// the table's end are zero.
        void fill(Index left, Index width, double* target, Index stride) const;

    private:
        /// For columns that lie in one panel, and for a whole one.
        void measure(Index left, Index width, double* target, Index stride) const;
        void measure_floats(Index left, double* target, Index stride) const;

        const PairTable& table_;
        std::vector<Index> rows_;
        Array<double> coordinates_, squares_;
        Array<float> floats_;
    };

    /// Calls body(first, count, values), in parallel, on strips of whole rows, stride() apart.
    void for_strips(Job& job, const std::function<void(Index, Index, double*)>& body) const;
    Dense<double> written_out(Job& job) const;

private:
    Rows queries_;
    Index columns_;
    Frame frame_;
    std::optional<Norm> norm_;
    std::optional<Minkowski> minkowski_;
    const double* periods_ = nullptr;
    Finish finish_;
    Array<double> panels_;
    Array<double>
        squares_;  // The squared lengths of the references, if distances come from products.
    Array<float> floats_;  // The panels over a power of two, `float_unit_`.
    double float_unit_ = 1;
};

}  // namespace starfold
