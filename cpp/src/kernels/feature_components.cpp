#include "kernels/components.hpp"
#include "spectral/eigenpairs.hpp"
#include "starfold/pca.hpp"

namespace starfold {
namespace {

/// Landmark directions with less than this share of the largest eigenvalue would, once whitened,
/// magnify the rounding of the scatter matrix into components of their own.
constexpr double least_landmark_share = 1e-10;

/// Rows W for which the kernel of x and y is about (W k(x)).(W k(y)) (Williams & Seeger 2001).
Dense<double> whitening_of(const PairTable& among_landmarks, Job& job) {
    const Index size = among_landmarks.rows();
    Dense<double> kernel = among_landmarks.written_out(job);
    for (const double value : kernel.values) require_finite_kernel(value);
    const Eigenpairs pairs = dense_eigenpairs(std::move(kernel), 0, size, job);
    Dense<double> rows(WantedComponents{size, least_landmark_share, 0, 0}.positive(pairs.values),
                       size);
    for (Index i = 0; i < rows.rows * size; ++i)
        rows.values[i] = pairs.vectors[i] / std::sqrt(pairs.values[i / size]);
    return rows;
}

Dense<double> product(Slab<const double> a, Slab<const double> b, Job& job) {
    Dense<double> result(a.rows, b.cols);
    if (!result.values.empty()) multiply(result.all(), Update::assign, a, b, job);
    return result;
}

/// Sets the vectors from the weights, and turns both to the usual sign.
void project(const PairTable& features, KernelComponents& found, Job& job) {
    const Index size = features.rows(), width = features.columns(), count = found.values.size();
    job.stage("Placing");
    const KernelMap map{{}, {}, 1, found.offsets, std::vector<double>(count)};
    const Dense<double> places = map_table(features, map, found.weights.all().transposed(), job);
    found.vectors = Dense<double>(count, size);
    job.for_each(count, grain_for(size), [&](Index c) {
        double* const vector = found.vectors.row(c);
        const double scale = 1 / std::sqrt(found.values[c]);
        for (Index i = 0; i < size; ++i) vector[i] = places.row(i)[c] * scale;
        fix_sign(vector, size);
        double agreement = 0;
        for (Index i = 0; i < size && agreement == 0; ++i)
            agreement = vector[i] * (places.row(i)[c] * scale);
        for (Index j = 0; j < width && agreement < 0; ++j) found.weights.row(c)[j] *= -1;
    });
}

/// The positive ones among these axes of the features, as weights.
KernelComponents from_axes(const Array<double>& values, const Array<double>& axes, Index width,
                           const WantedComponents& wanted) {
    const Index count = wanted.positive(values);
    KernelComponents found{
        Array<double>(values.begin(), values.begin() + count), {}, {count, width}, {}};
    std::copy_n(axes.begin(), count * width, found.weights.values.begin());
    return found;
}

}  // namespace

KernelComponents components_of_landmarks(const PairTable& features,
                                         const PairTable& among_landmarks,
                                         const WantedComponents& wanted, Job& job) {
    const Index size = features.rows(), width = features.columns();
    require_memory(96.0 * width * width + 32.0 * size * std::min(wanted.count, width),
                   message("kernel PCA of ", size, " rows through ", width, " landmarks"),
                   "lower n_landmarks or n_components");
    std::vector<double> means;
    const Dense<double> scatter = scatter_of(features, means, job);
    job.stage("Eigenvectors");
    const Dense<double> whitening = whitening_of(among_landmarks, job);
    const Dense<double> half = product(whitening.all(), scatter.all(), job);
    const Index rank = whitening.rows;
    Eigenpairs axes;
    if (rank) {
        axes = dense_eigenpairs(product(half.all(), whitening.all().transposed(), job), 0,
                                std::min(wanted.count, rank), job);
    }
    KernelComponents found = from_axes(axes.values, axes.vectors, rank, wanted);
    found.weights = product(found.weights.all(), whitening.all(), job);
    found.offsets = std::move(means);
    project(features, found, job);
    return found;
}

KernelComponents components_of_columns(const Rows& rows, const WantedComponents& wanted,
                                       const Execution& execution, Job& job) {
    const Index size = row_count(rows), width = column_count(rows), rank = std::min(size, width);
    const bool whole = wanted.is_most_of(rank) || rank < 500;
    const PcaOptions options{{std::min(wanted.count, rank)},
                             whole ? PcaSolver::exact : PcaSolver::converged};
    Pca fit = std::visit([&](auto view) { return pca(view, options, execution); }, rows);
    for (double& variance : fit.variances) variance *= size - 1;
    KernelComponents found = from_axes(fit.variances, fit.components, width, wanted);
    found.offsets.assign(fit.mean.begin(), fit.mean.end());
    project(PairTable(rows), found, job);
    return found;
}

}  // namespace starfold
