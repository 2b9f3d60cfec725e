#include <numeric>

#include "base/random.hpp"
#include "mixture/fit.hpp"
#include "starfold/kmeans.hpp"

namespace starfold {
namespace {

/// Columns whose widths differ by more than this are taken to be in different units.
constexpr double unlike_widths = 30;

/// The rows as exact ones, with each missing cell at its column's median.
Array<double> filled_rows(Fit& fit, const Observations& data) {
    const Index size = row_count(data.points), dims = fit.shape.dims;
    Array<double> filled(size * dims);
    fit.job.for_each(size, grain_for(dims), [&](Index row) {
        double* const point = &filled[row * dims];
        copy_seen(data, row, point);
        for (Index j = 0; j < dims; ++j) {
            if (std::isnan(point[j])) point[j] = fit.scales.medians[j];
        }
    });
    return filled;
}

/// The rows' weights, lowered for those whose errors are wide beside the columns. Scattered far
/// out, they would otherwise be given components of their own, which then die.
Array<double> trusted_weights(Fit& fit, const Observations& data) {
    constexpr double gap_square = 9;  // A filled cell may be some three widths off.
    const Index size = row_count(data.points), dims = fit.shape.dims;
    const Index step = data.noise == Noise::covariances ? dims + 1 : 1;
    Array<double> weights(size);
    fit.job.for_blocks(size, grain_for(dims * step), [&](Index begin, Index end) {
        std::vector<double> point(dims), errors(dims * step);
        for (Index row = begin; row < end; ++row) {
            copy_seen(data, row, point.data());
            if (row_count(data.errors)) copy_row(data.errors, row, errors.data());
            double squares = 0;
            for (Index j = 0; j < dims; ++j) {
                const double sigma = step > 1 ? std::sqrt(errors[j * step]) : errors[j];
                const double ratio = std::min(sigma / fit.scales.widths[j], 1e15);
                squares += std::isnan(point[j]) ? gap_square : ratio * ratio;
            }
            const double trust = dims / (dims + squares);
            weights[row] = weight_of(data.weights, row) / fit.total_weight * trust * trust;
        }
    });
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight = weight / total * fit.total_weight;
    return weights;
}

/// The coordinates in which k-means sees the rows: their own, unless the widest column would then
/// decide alone.
class Gauge {
public:
    Gauge(Fit& fit, const Rows& points) : rows(points), scales_(fit.scales) {
        const auto [least, most] =
            std::minmax_element(scales_.widths.begin(), scales_.widths.end());
        rescaled_ = !fit.shape.spherical() && *most > unlike_widths * *least;
        if (!rescaled_) return;
        const Index size = row_count(points), dims = fit.shape.dims;
        values_.resize(size * dims);
        fit.job.for_each(size, grain_for(dims), [&](Index row) {
            copy_row(points, row, &values_[row * dims]);
            for (Index j = 0; j < dims; ++j) {
                values_[row * dims + j] = to(values_[row * dims + j], j);
            }
        });
        rows = MatrixView<double>{values_.data(), size, dims};
    }

    double to(double value, Index j) const {
        return rescaled_ ? (value - scales_.medians[j]) / scales_.widths[j] : value;
    }
    double from(double value, Index j) const {
        return rescaled_ ? value * scales_.widths[j] + scales_.medians[j] : value;
    }

    Rows rows;

private:
    const ColumnScales& scales_;
    bool rescaled_;
    Array<double> values_;
};

/// Shares out the rows by share(row, column of its panel), which need not heed their weights.
template <class Share>
Estimate estimate_by(Fit& fit, const Observations& data, const Array<double>& anchors,
                     const Share& share) {
    const Index k = fit.shape.components;
    const auto sharing = [&](Panels& panels, const double* weights, double* table, double*) {
        std::fill_n(table, k * panel_rows, 0.0);
        for (int i = 0; i < panels.count; ++i) share(panels.first + i, weights[i], table + i);
    };
    const auto sums = [&](const double* about) {
        return shared_sums(fit.shape, data, sharing, about, fit.job);
    };
    return anchored_estimate(sums, fit.shape, anchors.data(), fit.regularizer, fit.job);
}

Estimate from_random_shares(Fit& fit, const Observations& data, Random random) {
    const Index k = fit.shape.components;
    Array<double> anchors;
    for (Index c = 0; c < k; ++c) {
        anchors.insert(anchors.end(), fit.scales.medians.begin(), fit.scales.medians.end());
    }
    return estimate_by(fit, data, anchors, [&](Index row, double weight, double* shares) {
        double sum = 0;
        for (Index c = 0; c < k; ++c) sum += shares[c * panel_rows] = random.uniform(row * k + c);
        for (Index c = 0; c < k; ++c) shares[c * panel_rows] *= weight / sum;
    });
}

Estimate from_kmeans(Fit& fit, const Observations& data, std::uint64_t seed) {
    const Index k = fit.shape.components, dims = fit.shape.dims;
    const Gauge gauge(fit, data.points);
    KMeansOptions options;
    options.clusters = k;
    options.start.seed = seed;
    options.weights = data.weights;
    // Starting from any given means keeps the clusters in their order.
    Array<double> given = fit.given.means;
    for (std::size_t i = 0; i < given.size(); ++i) given[i] = gauge.to(given[i], i % dims);
    if (!given.empty()) options.start.centers = {given.data(), k, dims};
    KMeansResult clusters =
        std::visit([&](auto view) { return kmeans(view, options, fit.execution); }, gauge.rows);
    for (Index i = 0; i < k * dims; ++i) {
        clusters.centers[i] = gauge.from(clusters.centers[i], i % dims);
    }
    return estimate_by(fit, data, clusters.centers, [&](Index row, double weight, double* shares) {
        shares[clusters.labels[row] * panel_rows] = weight;
    });
}

Estimate from_single_rows(Fit& fit, const Observations& data, Seeding seeding, std::uint64_t seed) {
    const Shape shape = fit.shape;
    const auto pick = [&](auto view) {
        return seed_rows(view, shape.components, seeding, seed, data.weights, fit.execution);
    };
    const Array<Index> rows = std::visit(pick, Gauge(fit, data.points).rows);
    Array<double> points(shape.components * shape.dims), sums(shape.sum_count(), 0.0);
    for (Index c = 0; c < shape.components; ++c) {
        copy_row(data.points, rows[c], &points[c * shape.dims]);
        sums[shape.count_at(c)] = 1;
    }
    Estimate estimate = estimate_from(sums.data(), shape, points.data(), fit.regularizer, fit.job);
    if (fit.data.noise == Noise::none) return estimate;

    // Under noise, components with no width would hardly grow. A step without it gives them one.
    Mixture points_alone{shape.type, shape.dims};
    adopt(points_alone, std::move(estimate));
    factorize(points_alone, fit.job);
    return expected_estimate(points_alone, data, fit.regularizer, fit.job);
}

}  // namespace

Estimate Fit::first_estimate(const Observations& rows, Index restart) {
    Observations exact{rows.points, Noise::none, {}, rows.weights};
    Array<double> filled, trusted;
    if (rows.noise != Noise::none) {
        filled = filled_rows(*this, rows);
        trusted = trusted_weights(*this, rows);
        exact.weights = trusted;
        exact.points = MatrixView<double>{filled.data(), row_count(rows.points), shape.dims};
    }
    const Random random = Random(options.seed).stream(restart);
    if (options.start == MixtureStart::random_shares || shape.components == 1) {
        return from_random_shares(*this, exact, random);
    }
    if (options.start == MixtureStart::kmeans) return from_kmeans(*this, exact, random.bits(0));
    const bool spread = options.start == MixtureStart::kmeans_plus_plus;
    return from_single_rows(*this, exact, spread ? Seeding::kmeans_plus_plus : Seeding::random,
                            random.bits(0));
}

}  // namespace starfold
