#include "decomposition/pca.hpp"

#include <numeric>

#include "base/instantiate.hpp"
#include "decomposition/axes.hpp"
#include "decomposition/component_count.hpp"
#include "decomposition/krylov.hpp"
#include "decomposition/scatter.hpp"
#include "linalg/panel.hpp"

namespace starfold {
namespace {

bool suits_passes(const Rows& rows, const PcaOptions& options, Index count) {
    const double size = row_count(rows), dims = column_count(rows), side = std::min(size, dims);
    if (options.solver == PcaSolver::exact || count == side) return false;
    if (options.solver != PcaSolver::automatic) return true;
    // Where scikit-learn's answer is exact, so is this.
    if (std::max(size, dims) <= 500 || (dims <= 1000 && size >= 10 * dims)) return false;
    // Both costs are in double multiply-adds.
    const bool single = std::holds_alternative<MatrixView<float>>(rows);
    const double exact = size * dims * side / (size >= dims && suits_codes(rows) ? 8 : 2) +
                         side * side * std::min(2 * side, 300.0 + 30 * count);
    const double width = 1.0 * options.passes * krylov_block(rows, options);
    return width * (size * dims * (single ? 1 : 2) + 4 * width * (dims + width)) < exact;
}

/// Whether 16-bit products and a pass that corrects them cost less than products in double.
bool suits_polishing(const Rows& rows, Index count) {
    const Index dims = column_count(rows);
    return std::holds_alternative<MatrixView<double>>(rows) && dims >= 300 + 12 * count &&
           row_count(rows) >= 16 * dims;
}

Pca axes_of(ScatterView scatter, Index count, double fraction, Job& job) {
    const Index dims = scatter.mean.size;
    Pca found = axes_of_scatter({scatter.sums.data, dims, dims}, count, job, fraction);
    found.mean.assign(scatter.mean.begin(), scatter.mean.end());
    return found;
}

Pca axes_of_few_rows(Source rows, Index count, double fraction, Job& job) {
    const Index size = rows.size(), dims = rows.dims();
    require_memory(8.0 * size * (dims + count + 4 * size), "an exact PCA",
                   "ask for fewer components");
    if (rows.remote) {  // They are smaller than any part's scatter matrix.
        std::vector<Index> all(size);
        std::iota(all.begin(), all.end(), 0);
        rows = pick_rows(rows, all);
    }
    const Centering centering(rows, 0, 0, job);
    const Frame& frame = centering.frame;
    Dense<double> centered(size, dims);
    job.for_each(size, grain_for(dims),
                 [&](Index i) { load_rows(rows.points, i, 1, frame, centered.row(i), dims); });
    Pca found = axes_of_rows(std::move(centered), count, job, fraction);
    for (double& value : found.variances) value = value / frame.scale / frame.scale;
    found.mean.assign(frame.origin.begin(), frame.origin.end());
    found.total_variance = centering.squares;
    return found;
}

Pca find_axes(const Source& source, const PcaOptions& options, Job& job) {
    const Rows& rows = source.points;
    require(!source.remote || !source.remote->whole().gaps,
            "values must be finite, but some are NaN");
    require_at_least("the number of passes", options.passes, 1);
    require_at_least("n_oversamples", options.spare, 0);
    require(options.tolerance >= 0, "tol must not be negative, but is ", options.tolerance);
    const Index count = components_needed(options.keep, row_count(rows), column_count(rows));
    if (suits_passes(rows, options, count)) {
        // A variance far below the largest is lost in the rounding of the passes.
        const auto resolves = [](const Pca& found, double share) {
            return found.variances.back() >= share * found.variances[0];
        };
        const bool single = std::holds_alternative<MatrixView<float>>(rows);
        Pca found = krylov_axes(source, options, single, job);
        if (single && !resolves(found, 1e-5)) found = krylov_axes(source, options, false, job);
        const bool too_large = std::min(row_count(rows), column_count(rows)) > 8000;
        if (resolves(found, 1e-11) || too_large) return found;
    }
    const double fraction = options.keep.fraction;
    if (row_count(rows) < column_count(rows)) return axes_of_few_rows(source, count, fraction, job);
    if (options.solver == PcaSolver::exact)
        return axes_of(scatter_of(source, false, job), count, fraction, job);
    if (suits_polishing(rows, count)) {
        if (auto found = polished_axes(source, scatter_of(source, true, job), count, job))
            return *found;
    }
    return axes_of(scatter_of(source, suits_codes(rows), job), count, fraction, job);
}

}  // namespace

Pca fit_pca(const Source& rows, const PcaOptions& options, Job& job) {
    return keep_components(find_axes(rows, options, job), options.keep, rows.size());
}

template <class T>
Pca pca(MatrixView<T> points, const PcaOptions& options, const Execution& execution) {
    Job job(execution);
    require_shape(points);
    return fit_pca(Observations{points}, options, job);
}

Pca pca(const Parts& parts, const PcaOptions& options, const Execution& execution) {
    Job job(execution);
    const Source rows = source_of(parts);
    require(rows.weights.size == 0, "PCA takes no weights");
    return fit_pca(rows, options, job);
}

Pca pca(ScatterView scatter, const ComponentCount& keep, const Execution& execution) {
    Job job(execution);
    const Index dims = scatter.mean.size;
    require_at_least("the number of rows", scatter.rows, 1);
    require_at_least("the number of columns", dims, 1);
    require_size("the scatter matrix", scatter.sums.size, dims * dims);
    const Index count = components_needed(keep, scatter.rows, dims);
    return keep_components(axes_of(scatter, count, keep.fraction, job), keep, scatter.rows);
}

#define INSTANTIATE(T) template Pca pca(MatrixView<T>, const PcaOptions&, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
