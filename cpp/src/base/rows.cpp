#include "base/rows.hpp"

#include <cmath>

#include "base/simd.hpp"

namespace starfold {
namespace {

constexpr Index max_columns = 1'000'000;

template <class T>
double checked_magnitude(MatrixView<T> points, double limit, Job& job, Gaps gaps) {
    // As integers, the bits of absolute values order as the values do, with NaN above infinity.
    using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    constexpr Bits all = std::numeric_limits<Bits>::max();
    constexpr Bits infinite = all - ((Bits{1} << (std::numeric_limits<T>::digits - 1)) - 1);
    const Bits highest_seen = gaps == Gaps::allowed ? infinite : all;
    const auto largest_of = [&](Index begin, Index end) {
        Bits largest = 0, bits;
        for (Index i = begin; i < end; ++i) {
            std::memcpy(&bits, points.data + i, sizeof bits);
            bits &= all;
            largest = std::max(largest, bits & -Bits{bits <= highest_seen});
        }
        return largest;
    };
    const Index size = points.rows * points.cols;
    const Bits bits = job.reduce(size, 8 * light_grain, Bits{0}, largest_of, simd::max<Bits>);
    T largest;
    std::memcpy(&largest, &bits, sizeof bits);
    if (largest <= limit) return largest;

    const auto is_bad = [&](T value) {
        return std::isnan(value) ? gaps == Gaps::refused : std::abs(value) > limit;
    };
    const Index at = std::find_if(points.data, points.data + size, is_bad) - points.data;
    throw std::invalid_argument(message("row ", at / points.cols, ", column ", at % points.cols,
                                        " is ", points.data[at],
                                        ", but values must be finite and within +-", limit));
}

}  // namespace

void prefetch_row(const Rows& rows, Index row) {
    std::visit([row](auto view) { simd::prefetch(view.row(row), view.cols); }, rows);
}

void require_shape(Index rows, Index columns) {
    require_rows(rows);
    require(columns >= 1 && columns <= max_columns, "the number of columns must be from 1 to ",
            max_columns, ", but is ", columns);
}

double checked_magnitude(const Rows& rows, double limit, Job& job, Gaps gaps) {
    return std::visit([&](auto view) { return checked_magnitude(view, limit, job, gaps); }, rows);
}

void refuse_row(const Rows& rows, Index row) {
    std::vector<double> point(column_count(rows));
    copy_row(rows, row, point.data());
    std::size_t worst = 0;
    for (std::size_t j = 0; j < point.size() && std::isfinite(point[worst]); ++j) {
        if (!(std::abs(point[j]) <= std::abs(point[worst]))) worst = j;
    }
    throw std::invalid_argument(
        message("row ", row, ", column ", worst, " is ", point[worst],
                ", but values must be finite, and so must squared distances"));
}

double checked_total(VectorView<double> weights, Index rows, Job& job) {
    if (weights.size == 0) return rows;
    require_size("weights", weights.size, rows);
    const auto total_of = [&](Index begin, Index end) {
        double total = 0;
        for (Index i = begin; i < end; ++i) {
            require(weights[i] >= 0 && weights[i] <= max_magnitude, "weights must be from 0 to ",
                    max_magnitude, ", but that of row ", i, " is ", weights[i]);
            total += weights[i];
        }
        return total;
    };
    const double total = job.reduce(rows, 4 * light_grain, 0.0, total_of, std::plus{});
    require(total > 0, "the weights are all zero");
    return total;
}

}  // namespace starfold
