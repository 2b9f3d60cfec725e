// Tables with a value for every pair of rows, computed a piece at a time.
#pragma once

#include "linalg/dense.hpp"
#include "linalg/panel.hpp"
#include "neighbors/float_panels.hpp"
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
    /// The same in float32, which is twice as fast.
    PairTable(const Rows& queries, FloatPanels references, std::optional<Norm> norm, Finish finish);
    /// The distances between coordinates of a space or, if `reduced`, what orders as they do.
    PairTable(const Rows& queries, const Rows& references, const Space& space, bool reduced,
              Job& job);

    /// With many axes, takes Euclidean distances from dot products: half of the operations, but
    /// rounded in proportion to the rows' squared lengths. So the references' must be below `most`.
    void use_products(double most);

    bool is_given() const { return dims() == 0; }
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
        void load_floats(bool are_consecutive);
        /// For columns that lie in one panel.
        void measure(Index left, Index width, double* target, Index stride) const;
        void measure_floats(Index left, Index width, double* target, Index stride) const;

        const PairTable& table_;
        std::vector<Index> rows_;
        Array<double> coordinates_, squares_;
        Array<float> floats_;  // In panels, unless the references have these very ones.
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
    std::optional<FloatPanels> floats_;  // In place of those.
    Array<double> squares_;              // Of the references, if distances come from products.
};

}  // namespace starfold
