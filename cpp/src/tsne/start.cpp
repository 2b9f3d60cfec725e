#include "tsne/start.hpp"

#include "base/simd.hpp"
#include "starfold/pca.hpp"

namespace starfold::sne {
namespace {

constexpr double start_width = 1e-4, farthest = 1e6;

/// The leading axes of some evenly spaced points, as doubles, so that float32 rows get the same.
Pca sample_axes(const Rows& rows, const DistinctRows& distinct, Index dims,
                const Execution& execution) {
    const Index cols = column_count(rows);
    const Index count = std::min(distinct.size(), std::max<Index>((1 << 20) / cols, 256));
    Array<double> sample(count * cols);
    for (Index i = 0; i < count; ++i) {
        copy_row(rows, distinct.first_rows[i * distinct.size() / count], &sample[i * cols]);
    }
    require(std::all_of(sample.begin(), sample.end(), [](double x) { return std::isfinite(x); }),
            "init='pca' needs finite distances; use init='random'");
    PcaOptions options;
    options.keep.count = std::min({dims, cols, count});
    return pca(MatrixView<double>{sample.data(), count, cols}, options, execution);
}

}  // namespace

void check_positions(const char* name, MatrixView<double> positions, Index rows, Index dims) {
    require(positions.rows == rows && positions.cols == dims, name, " must have the shape (", rows,
            ", ", dims, "), but has (", positions.rows, ", ", positions.cols, ")");
    const auto is_near = [](double value) { return std::abs(value) <= farthest; };
    require(std::all_of(positions.data, positions.row(rows), is_near), name,
            " must be finite and within ", farthest, " of zero");
}

Layout given_layout(MatrixView<double> positions, const DistinctRows& distinct) {
    Layout layout(distinct.size(), positions.cols);
    for (Index i = 0; i < layout.size; ++i) {
        std::copy_n(positions.row(distinct.first_rows[i]), layout.dims, layout[i]);
    }
    return layout;
}

Layout random_layout(Index size, Index dims, const Random& random, Job& job) {
    Layout layout(size, dims);
    job.for_each(size, grain_for(32 * dims), [&](Index i) {
        for (Index k = 0; k < dims; ++k) layout[i][k] = start_width * random.normal(i * dims + k);
    });
    return layout;
}

Layout pca_layout(const Rows& rows, const DistinctRows& distinct, Index dims, const Random& random,
                  const Execution& execution) {
    Job job(execution);
    Layout layout = random_layout(distinct.size(), dims, random, job);
    if (layout.size < 2) return layout;
    const Pca axes = sample_axes(rows, distinct, dims, execution);
    const Index cols = column_count(rows), count = axes.variances.size();
    const double deviation = std::sqrt(axes.variances[0]);
    if (!(deviation > 0)) return layout;
    // Scores are rounded, so that a change of units gives the same bits; the noise parts the ties.
    constexpr double steps = 256, noise = 0.01, most_deviations = 100;
    job.for_blocks(layout.size, grain_for(cols * count), [&](Index begin, Index end) {
        Array<double> point(cols);
        for (Index i = begin; i < end; ++i) {
            copy_row(rows, distinct.first_rows[i], point.data());
            for (Index j = 0; j < cols; ++j) point[j] -= axes.mean[j];
            for (Index k = 0; k < count; ++k) {
                simd::Doubles sums{};
                simd::for_vectors(point.data(), &axes.components[k * cols], cols,
                                  [&](Index, auto a, auto b) { sums = simd::fma(a, b, sums); });
                const double score = simd::min(
                    simd::max(simd::sum(sums) / deviation, -most_deviations), most_deviations);
                layout[i][k] = noise * layout[i][k] + start_width * std::round(steps * score) / steps;
            }
        }
    });
    return layout;
}

}  // namespace starfold::sne
