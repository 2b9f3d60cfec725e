#include "outlier/coordinates.hpp"

#include <cmath>
#include <numeric>

#include "base/quantile.hpp"
#include "base/transpose.hpp"

namespace starfold::isolation {
namespace {

/// Stays so far inside float's range that a split's sum is finite too. NaN stays NaN.
template <class V>
V coordinate(V value, double origin, double scale) {
    const V limit = 1e36 - V{};
    return simd::max(-limit, simd::min(limit, (value - origin) * scale));
}

/// A few different values from all over a column. A fill value counts once, so it cannot become the
/// origin and take the precision from the rest.
template <class T>
std::vector<double> different_values(MatrixView<T> points, Index column, VectorView<double> weights,
                                     Index most_rows) {
    constexpr std::size_t enough = 33;
    constexpr Index patience = 256;
    Index step = 0.618 * points.rows + 1;
    while (std::gcd(step, points.rows) != 1) ++step;
    std::vector<double> values;
    Index known = 0;
    for (Index i = 0, row = 0; i < points.rows && most_rows > 0; ++i) {
        row = (row + step) % points.rows;
        if (weight_of(weights, row) == 0) continue;
        --most_rows;
        const double value = points.row(row)[column];
        if (std::isnan(value)) continue;
        if (std::find(values.begin(), values.end(), value) == values.end()) values.push_back(value);
        if (values.size() == enough || (++known > patience && values.size() > 1)) break;
    }
    return values;
}

template <class T>
void read_squares(MatrixView<T> points, VectorView<Index> listed, const Coordinates coordinates,
                  float* panel, Index stride) {
    constexpr int side = simd::lanes<double>, ahead = 16;
    for (Index first = 0; first < listed.size; first += side) {
        const T* rows[side];
        for (int i = 0; i < side; ++i) {
            rows[i] = points.row(listed[std::min(first + i, listed.size - 1)]);
            if (first + i + ahead < listed.size)
                simd::prefetch(points.row(listed[first + i + ahead]),
                               std::min<Index>(points.cols, 32));
        }
        simd::Doubles largest{};
        for (Index column = 0; column < points.cols; column += side) {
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
    job.for_each(column_count(rows), 32, [&](Index column) {
        job.checkpoint();
        std::vector<double> values = std::visit(
            [&](auto view) { return different_values(view, column, weights, most_rows); }, rows);
        if (values.empty()) return;
        origins[column] = quantile(values, 0.5);
        for (double& value : values) value = std::abs(value - origins[column]);
        if (values.size() > 1) scales[column] = 1 / std::max(quantile(values, 0.5), 1e-300);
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
    std::visit([&](auto view) { read_squares(view, listed, *this, panel, stride); }, rows);
}

}  // namespace starfold::isolation
