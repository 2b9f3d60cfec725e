#include "tsne/start.hpp"

#include "manifold/principal_scores.hpp"

namespace starfold::sne {
namespace {

constexpr double start_width = 1e-4, farthest = 1e6;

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

Layout pca_layout(const Rows& rows, const DistinctRows& distinct, Index dims,
                  const SearchOptions& search, const Random& random, const Execution& execution) {
    Job job(execution);
    Layout layout = random_layout(distinct.size(), dims, random, job);
    const Dense<double> scores = principal_scores(rows, distinct, dims, search, execution);
    // Scores are rounded, so that a change of units gives the same bits; the noise parts the ties.
    constexpr double steps = 256, noise = 0.01;
    job.for_each(layout.size, grain_for(8 * dims), [&](Index i) {
        for (Index k = 0; k < dims; ++k)
            layout[i][k] =
                noise * layout[i][k] + start_width * std::round(steps * scores.row(i)[k]) / steps;
    });
    return layout;
}

Layout within_reach(Layout layout, Job& job) {
    const double extent = Box(layout, job).extent();
    if (extent > 300 + 5 * std::sqrt(layout.size)) {
        for (float& value : layout.values) value /= extent;
    }
    return layout;
}

}  // namespace starfold::sne
