#include "outlier/coordinates.hpp"

#include <cmath>
#include <numeric>

#include "base/transpose.hpp"

namespace starfold::isolation {
namespace {

/// Stays so far inside float's range that a split's sum is finite too. NaN stays NaN.
template <class V>
V coordinate(V value, double origin, double scale) {
    const V limit = 1e36 - V{};
    return simd::max(-limit, simd::min(limit, (value - origin) * scale));
}

/// So few values that comparing each with all, in vectors, beats any search.
class Handful {
public:
    static constexpr int enough = 33;

    Handful() { std::fill(std::begin(values_), std::end(values_), NAN); }
    int size() const { return size_; }

    void add_if_new(double value) {
        if (std::count(values_, values_ + size_, value) == 0) values_[size_++] = value;
    }

    /// The least value that over half are at or below.
    double median() const {
        simd::Doubles least = simd::broadcast(infinity);
        for (int first = 0; first < size_; first += double_lanes) {
            const simd::Doubles some = simd::load(values_ + first);
            simd::Doubles ranks{};
            for (int i = 0; i < size_; ++i) ranks = values_[i] <= some ? ranks + 1 : ranks;
            least = ranks > double(size_ / 2) ? simd::min(some, least) : least;
        }
        return simd::fold<double>(least, [](auto a, auto b) { return simd::min(a, b); });
    }

    void to_distances_from(double origin) {
        for (double& value : values_) value = std::abs(value - origin);
    }

private:
    double values_[enough + 7];
    int size_ = 0;
};

/// Different values from all over a column, whose rows it visits `step` apart. A fill value counts
/// once, so it cannot become the origin and take the precision from the rest.
template <class T>
Handful different_values(MatrixView<T> points, Index column, VectorView<double> weights, Index step,
                         Index most_rows) {
    constexpr Index patience = 256;
    Handful values;
    for (Index i = 0, row = 0, known = 0; i < points.rows && most_rows > 0; ++i) {
        row += step - (row + step < points.rows ? 0 : points.rows);
        if (weight_of(weights, row) == 0) continue;
        --most_rows;
        const double value = points.row(row)[column];
        if (std::isnan(value)) continue;
        values.add_if_new(value);
        if (values.size() == values.enough || (++known > patience && values.size() > 1)) break;
    }
    return values;
}

/// Reads the columns from `left` to `right`.
template <class T>
void read_squares(MatrixView<T> points, VectorView<Index> listed, const Coordinates coordinates,
                  Index left, Index right, float* panel, Index stride) {
    constexpr int side = simd::lanes<double>, ahead = 16;
    for (Index first = 0; first < listed.size; first += side) {
        const T* rows[side];
        for (int i = 0; i < side; ++i) {
            rows[i] = points.row(listed[std::min(first + i, listed.size - 1)]);
            if (first + i + ahead < listed.size)
                simd::prefetch(points.row(listed[first + i + ahead]) + left,
                               std::min<Index>(right - left, 32));
        }
        simd::Doubles largest{};
        for (Index column = left; column < right; column += side) {
            const int width = std::min<Index>(side, points.cols - column);
            simd::Doubles square[side];
            STARFOLD_UNROLLED_FOR (int i = 0; i < side; ++i) {
                square[i] = width == side ? simd::load_widened(rows[i] + column)
                                          : simd::load_first(rows[i] + column, width);
            }
            simd::transpose(square);
            STARFOLD_UNROLLED_FOR (int j = 0; j < side; ++j) {
                if (j == width) break;
                largest = simd::max(simd::abs(square[j]), largest);  // Passes over NaN.
                simd::store_narrowed(panel + (column + j) * stride + first,
                                     coordinate(square[j], coordinates.origins[column + j],
                                                coordinates.scales[column + j]));
            }
        }
        simd::for_bits(
            simd::first_bits(side) & ~simd::at_most(largest, simd::broadcast(max_magnitude)),
            [&](int i) {
                const T* const cell = std::find_if(rows[i], rows[i] + points.cols,
                                                   [](T x) { return std::abs(x) > max_magnitude; });
                require(false, "row ", listed[first + i], ", column ", cell - rows[i], " is ",
                        *cell, ", but values must be finite and within +-", max_magnitude);
            });
    }
}

}  // namespace

void find_coordinates(const Rows& rows, VectorView<double> weights, Index most_rows,
                      Array<double>& origins, Array<double>& scales, Job& job) {
    origins.assign(column_count(rows), 0);
    scales.assign(column_count(rows), 1);
    Index step = 0.618 * row_count(rows) + 1;
    while (std::gcd(step, row_count(rows)) != 1) ++step;
    step %= row_count(rows);
    job.for_each(column_count(rows), 32, [&](Index column) {
        if (column % 8 == 0) job.checkpoint();
        Handful values = std::visit(
            [&](auto view) { return different_values(view, column, weights, step, most_rows); },
            rows);
        if (values.size() == 0) return;
        values.to_distances_from(origins[column] = values.median());
        if (values.size() > 1) scales[column] = 1 / std::max(values.median(), 1e-300);
    });
}

void Coordinates::read_column(const Rows& rows, Index column, VectorView<Index> listed,
                              float* values) const {
    const auto read = [&, origin = origins[column], scale = scales[column]](auto view) {
        for (Index i = 0; i < listed.size; ++i)
            values[i] = coordinate<double>(view.row(listed[i])[column], origin, scale);
    };
    std::visit(read, rows);
}

void Coordinates::read_panel(const Rows& rows, VectorView<Index> listed, float* panel,
                             Index stride) const {
    constexpr Index band = 512;  // Of columns, whose part of the panel stays in the cache.
    for (Index left = 0; left < column_count(rows); left += band) {
        const Index right = std::min(column_count(rows), left + band);
        std::visit(
            [&](auto view) { read_squares(view, listed, *this, left, right, panel, stride); },
            rows);
    }
}

}  // namespace starfold::isolation
