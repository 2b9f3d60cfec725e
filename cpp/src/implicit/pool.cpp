#include "implicit/pool.hpp"

#include <cmath>

#include "base/subset.hpp"
#include "manifold/distinct.hpp"

namespace starfold::implicit {
namespace {

constexpr Index most_rows = 8192;

Column describe(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    const Index size = values.size();
    const auto quantile = [&](double share) { return values[std::lround(share * (size - 1))]; };
    const double low = quantile(0.1), median = quantile(0.5), high = quantile(0.9);
    constexpr double deviations = 2.563;  // Between those deciles of a Gaussian.

    ColumnScale scale{(high > low ? high - low : values.back() - values[0]) / deviations};
    if (low > 0 && low < median && high > 1.5 * low && high < 1e300 * low) {
        const auto skew = [](double above, double below) {
            return std::abs(std::log(above / below));
        };
        if (skew(std::log(high / median), std::log(median / low)) <
            skew(high - median, median - low))
            scale = {std::log(high / low) / deviations, true};
    }

    // Smooth columns have steps of about 1 / 20 of their scale between these quantiles.
    Column column{median, scale, false};
    int short_steps = 0;
    for (double share = 0; share < 1; share += 1.0 / 64)
        short_steps +=
            column.standardized(quantile(share + 1.0 / 64)) - column.standardized(quantile(share)) <
            0.015;
    column.lumpy = short_steps > 32;
    return column;
}

}  // namespace

Points Points::gathered(Index count, const std::function<Index(Index, Index)>& source) const {
    Points result{{count, values.cols}, {errors.rows ? count : 0, values.cols}};
    for (Index i = 0; i < count; ++i) {
        for (Index j = 0; j < values.cols; ++j) {
            const Index from = source(i, j);
            result.values.row(i)[j] = values.row(from)[j];
            if (errors.rows) result.errors.row(i)[j] = errors.row(from)[j];
        }
    }
    return result;
}

Points Points::part(Index first, Index count) const {
    return gathered(std::min(count, size() - first), [&](Index i, Index) { return first + i; });
}

double Column::standardized(double value) const {
    const double offset =
        scale.relative ? std::log(std::max(value / median, 1e-30)) : value - median;
    return offset == 0 ? 0 : std::clamp(offset / scale.spread, -1e30, 1e30);
}

Pool::Pool(const Rows& rows, MatrixView<double> all_errors, const Random& random, Job& job) {
    const Index cols = column_count(rows);
    Array<Index> chosen = random_subset(row_count(rows), most_rows, random);
    const Random order = random.stream(0);
    for (Index i = chosen.size(); i > 1; --i) std::swap(chosen[i - 1], chosen[order.below(i, i)]);

    const Index count = chosen.size();
    Points drawn{{count, cols}, {all_errors.rows ? count : 0, cols}};
    for (Index i = 0; i < count; ++i) {
        copy_row(rows, chosen[i], drawn.values.row(i));
        if (all_errors.rows) copy_row(all_errors, chosen[i], drawn.errors.row(i));
    }
    // Copies of a row are no further evidence, and any surface could pass through a pile of them.
    const Array<Index> firsts = DistinctRows::of(drawn.view(), {}, job).first_rows;
    Points::operator=(drawn.gathered(firsts.size(), [&](Index i, Index) { return firsts[i]; }));

    columns.resize(cols);
    job.for_each(cols, grain_for(16 * size()), [&](Index j) {
        std::vector<double> column(size());
        for (Index i = 0; i < size(); ++i) column[i] = values.row(i)[j];
        columns[j] = describe(std::move(column));
    });
}

}  // namespace starfold::implicit
