#include "centers/kmeans.hpp"
#include "centers/seeding.hpp"
#include "mixture/first_shares.hpp"
#include "mixture/fit.hpp"

namespace starfold {
namespace {

/// Columns whose widths differ by more than this are taken to be in different units.
constexpr double unlike_widths = 30;

/// The coordinates in which k-means sees the rows: their own, unless the widest column would then
/// decide alone.
ColumnScales gauge_of(const Fit& fit) {
    const auto [least, most] =
        std::minmax_element(fit.scales.widths.begin(), fit.scales.widths.end());
    return !fit.shape.spherical() && *most > unlike_widths * *least ? fit.scales : ColumnScales{};
}

Estimate from_random_shares(Fit& fit, const Source& data, Random random) {
    Array<double> anchors;
    for (Index c = 0; c < fit.shape.components; ++c) {
        anchors.insert(anchors.end(), fit.scales.medians.begin(), fit.scales.medians.end());
    }
    const auto sums = [&](VectorView<double> about) {
        return random_moments(data, fit.shape, random, about, fit.job);
    };
    return anchored_estimate(sums, fit.shape, anchors, fit.regularizer, fit.job);
}

Estimate from_kmeans(Fit& fit, const Source& data, std::uint64_t seed) {
    const Index k = fit.shape.components, dims = fit.shape.dims;
    const ColumnScales gauge = gauge_of(fit);
    KMeansOptions options;
    options.clusters = k;
    options.start.seed = seed;
    // Starting from any given means keeps the clusters in their order.
    Source given;
    if (!fit.given.means.empty()) {
        const MatrixView<double> means{fit.given.means.data(), k, dims};
        given = gauged_rows(Observations{means}, gauge, fit.job);
        options.start.centers = std::get<MatrixView<double>>(given.points);
    }
    const KMeansResult clusters = fit_kmeans(gauged_rows(data, gauge, fit.job), options, fit.job);
    Array<double> anchors = clusters.centers;
    for (Index i = 0; !gauge.widths.empty() && i < k * dims; ++i) {
        anchors[i] = anchors[i] * gauge.widths[i % dims] + gauge.medians[i % dims];
    }
    const auto sums = [&](VectorView<double> about) {
        if (!data.remote) return labelled_moments(data, fit.shape, clusters.labels, about, fit.job);
        return data.remote->add(cluster_moments, data, fit.shape, gauge, clusters.centers, about,
                                fit.job);
    };
    return anchored_estimate(sums, fit.shape, anchors, fit.regularizer, fit.job);
}

Estimate from_single_rows(Fit& fit, const Source& data, Seeding seeding, std::uint64_t seed) {
    const Shape shape = fit.shape;
    const Source gauged = gauged_rows(data, gauge_of(fit), fit.job);
    const Source picked =
        pick_rows(data, seed_rows(Sample::to_fit(gauged, fit.job), shape.components, seeding,
                                  Random(seed).stream(0), fit.job));
    Array<double> points(shape.components * shape.dims), sums(shape.sum_count(), 0.0);
    for (Index c = 0; c < shape.components; ++c) {
        copy_row(picked.points, c, &points[c * shape.dims]);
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

Estimate Fit::first_estimate(const Source& rows, Index restart) {
    const Source exact =
        rows.noise == Noise::none ? rows : exact_rows(rows, scales, total_weight, job);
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
