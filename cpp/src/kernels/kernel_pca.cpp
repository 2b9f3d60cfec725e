#include "base/instantiate.hpp"
#include "base/subset.hpp"
#include "kernels/components.hpp"
#include "kernels/ridge.hpp"
#include "linalg/symmetry.hpp"
#include "manifold/distinct.hpp"

namespace starfold {
namespace {

/// The mean of the rows, and the root of their columns' mean variance, or 1 if that is zero.
std::pair<std::vector<double>, double> mean_and_spread(const Rows& rows, Job& job) {
    const Frame frame = Frame::of(rows, job);
    const Index size = row_count(rows), dims = frame.dims();
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        Array<double> row(dims);
        for (Index i = begin; i < end; ++i) {
            load_rows(rows, i, 1, frame, row.data(), 0);
            for (Index j = 0; j < dims; ++j) sums[j] += row[j], sums[dims + j] += row[j] * row[j];
        }
    };
    const Array<double> sums = job.sum(size, grain_for(dims), 2 * dims, add_rows);
    std::vector<double> mean(dims);
    double variance = 0;
    for (Index j = 0; j < dims; ++j) {
        mean[j] = frame.from_frame(sums[j] / size, j);
        variance += (sums[dims + j] / size - sums[j] / size * (sums[j] / size)) / dims;
    }
    return {mean, variance > 0 ? std::max(std::sqrt(variance) / frame.scale, 1e-300) : 1};
}

Dense<double> gather(const Rows& rows, const Array<Index>& picks) {
    Dense<double> chosen(picks.size(), column_count(rows));
    for (Index i = 0; i < chosen.rows; ++i) copy_row(rows, picks[i], chosen.row(i));
    return chosen;
}

MatrixView<double> view_of(const Dense<double>& matrix) {
    return {matrix.values.data(), matrix.rows, matrix.cols};
}

/// Row-major, with rows[c] as column c, and zeros in any more. Row i is taken from source(i).
template <class Source>
Array<double> as_columns(const Dense<double>& rows, Index width, const Source& source, Job& job) {
    Array<double> columns(rows.cols * width);
    job.for_each(rows.cols, grain_for(4 * width), [&](Index i) {
        const Index from = source(i);
        for (Index c = 0; c < width; ++c)
            columns[i * width + c] = c < rows.rows ? rows.row(c)[from] : 0;
    });
    return columns;
}

/// A map with its origin and unit set.
KernelMap framed_map(const Rows& rows, const Kernel& kernel, Job& job) {
    KernelMap map{kernel, std::vector<double>(column_count(rows)), 1, {}, {}};
    const bool by_distance = norm_of(kernel.kind).has_value();
    const bool by_product =
        kernel.kind == KernelKind::polynomial || kernel.kind == KernelKind::sigmoid;
    if (!kernel.gamma && (by_distance || by_product))
        std::tie(map.origin, map.unit) = mean_and_spread(rows, job);
    else if (by_distance)
        map.origin = Frame::of(rows, job).origin;  // Products need it; it changes no distance.
    return map;
}

KernelPcaResult fit_forward(const Rows& given, const KernelPcaOptions& options,
                            const Execution& execution, Job& job) {
    const KernelKind kind = options.kernel.kind;
    const KernelRows coordinates(kind, given, job);
    const Rows& rows = coordinates.rows;
    const Index size = row_count(rows);
    const bool is_single = std::holds_alternative<MatrixView<float>>(given);
    const WantedComponents wanted{
        options.components ? std::min(options.components, size) : size, is_single ? 2e-7 : 1e-12,
        std::max(options.tolerance, is_single ? 1e-7 : 1e-12), options.max_restarts};
    KernelPcaResult result;
    auto& [map, basis, weights] = result.forward;
    map = framed_map(rows, options.kernel, job);
    const bool by_columns = kind == KernelKind::linear || kind == KernelKind::cosine;
    const bool by_landmarks = !by_columns && options.landmarks && options.landmarks < size;
    if (!by_columns && kind != KernelKind::precomputed)
        basis = random_subset(size, by_landmarks ? options.landmarks : size, Random(options.seed));
    KernelComponents found;
    if (by_landmarks) {
        const Dense<double> landmarks = gather(rows, basis);
        const PairTable among = kernel_table(map, view_of(landmarks), view_of(landmarks), job);
        found = components_of_landmarks(kernel_table(map, rows, view_of(landmarks), job), among,
                                        wanted, job);
    } else if (by_columns) {
        found = components_of_columns(rows, wanted, execution, job);
    } else {
        found = components_of_matrix(map, rows, wanted, job);
    }

    const Index count =
        options.components && !options.drop_zeros ? wanted.count : found.values.size();
    result.eigenvalues = std::move(found.values), result.converged = found.converged;
    result.eigenvalues.resize(count, 0.0);
    map.offsets = std::move(found.offsets), map.intercept.resize(count);
    const auto itself = [](Index i) { return i; };
    weights = as_columns(found.weights, count, itself, job);
    if (by_columns || by_landmarks) {
        result.eigenvectors = as_columns(found.vectors, count, itself, job);
    } else {  // An eigensolver leaves identical rows a rounding apart.
        const DistinctRows distinct = DistinctRows::of(rows, job);
        const auto first_twin = [&](Index i) { return distinct.first_rows[distinct.points[i]]; };
        result.eigenvectors = as_columns(found.vectors, count, first_twin, job);
    }
    return result;
}

/// Kernel ridge regression of the rows on their positions (Bakir et al. 2004).
FittedKernelMap fit_inverse(const Rows& rows, const KernelPcaResult& fit,
                            const KernelPcaOptions& options, Job& job) {
    const Index size = row_count(rows), dims = column_count(rows), count = fit.eigenvalues.size();
    require(count > 0, "there is no inverse transform, as no component has any variance");
    FittedKernelMap inverse;
    auto& [map, basis, weights] = inverse;
    basis = random_subset(size, options.landmarks ? options.landmarks : size, Random(options.seed));
    require_memory(8.0 * basis.size() * basis.size(),
                   message("the inverse transform of ", basis.size(), " rows"), "set n_landmarks");
    map = {options.kernel, std::vector<double>(count), 1, std::vector<double>(basis.size()),
           std::vector<double>(dims)};
    if (!map.kernel.gamma) {
        const auto [mean, spread] = mean_and_spread(rows, job);
        map.kernel.gamma = 1.0 / dims, map.intercept = mean;
        if (map.kernel.kind == KernelKind::linear) map.unit = spread;
    }
    Dense<double> places = gather(MatrixView<double>{fit.eigenvectors.data(), size, count}, basis);
    Dense<double> targets = gather(rows, basis);
    for (Index i = 0; i < places.rows; ++i) {
        for (Index c = 0; c < count; ++c) places.row(i)[c] *= std::sqrt(fit.eigenvalues[c]);
        for (Index j = 0; j < dims; ++j) targets.row(i)[j] -= map.intercept[j];
    }
    job.stage("Inverse");
    const KernelRows seen(map.kernel.kind, view_of(places), job);
    solve_ridge(kernel_table(map, seen.rows, seen.rows, job).written_out(job),
                *options.inverse_penalty, targets, job);
    weights = std::move(targets.values);
    return inverse;
}

}  // namespace

template <class T>
KernelPcaResult kernel_pca(MatrixView<T> rows, const KernelPcaOptions& options,
                           const Execution& execution) {
    Job job(execution);
    check_kernel(options.kernel);
    require_at_least("n_components", options.components, 0);
    require_at_least("n_landmarks", options.landmarks, 0);
    require_at_least("tol", options.tolerance, 0);
    require_at_least("max_iter", options.max_restarts, 0);
    const double penalty = options.inverse_penalty.value_or(0);
    require(penalty >= 0 && penalty < infinity, "alpha must be finite and at least 0, but is ",
            penalty);
    require_shape(rows);
    if (options.kernel.kind == KernelKind::precomputed) {
        require(!options.inverse_penalty, "a precomputed kernel has no inverse transform");
        require(!options.landmarks, "n_landmarks does not apply to a precomputed kernel");
        checked_symmetric(rows, "a precomputed kernel", job);
    } else {
        checked_magnitude(rows, max_magnitude, job);
    }
    KernelPcaResult result = fit_forward(rows, options, execution, job);
    if (options.inverse_penalty) result.inverse = fit_inverse(rows, result, options, job);
    return result;
}

#define INSTANTIATE(T) \
    template KernelPcaResult kernel_pca(MatrixView<T>, const KernelPcaOptions&, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
