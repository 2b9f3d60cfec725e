#include "kernels/components.hpp"
#include "linalg/eigenpairs.hpp"

namespace starfold {
namespace {

/// Landmark directions with less than this share of the largest eigenvalue would, once whitened,
/// magnify the rounding of the scatter matrix into components of their own.
constexpr double least_landmark_share = 1e-10;

/// The lower triangle of the features' scatter about their means, which are also set.
Dense<double> scatter_of(const PairTable& features, std::vector<double>& means, Job& job) {
    constexpr Index strip_rows = 48, chunk_rows = 10 * strip_rows, sample_rows = 32;
    const Index size = features.rows(), width = features.columns();
    const Index stride = simd::padded<double>(width + 1);
    // Sums are taken about a rough mean, and a last column of ones gives the correction.
    Dense<double> sample(sample_rows, stride);
    Index picks[sample_rows];
    for (Index i = 0; i < sample_rows; ++i) picks[i] = i * size / sample_rows;
    PairTable::Strip(features, 0, sample_rows, picks).fill(0, stride, sample.row(0), stride);
    means.assign(sample.row(0), sample.row(0) + width);
    for (Index j = 0; j < width; ++j) {
        double sum = 0;
        for (Index i = 1; i < sample_rows; ++i) sum += sample.row(i)[j] - means[j];
        means[j] += sum / sample_rows;
    }

    const auto add_rows = [&](Index begin, Index end, double* sums) {
        Dense<double> chunk(std::min(chunk_rows, end - begin), stride);
        for (Index top = begin; top < end; top += chunk_rows) {
            const Index height = std::min(chunk_rows, end - top);
            for (Index i = 0; i < height; i += strip_rows) {
                PairTable::Strip(features, top + i, std::min(strip_rows, height - i))
                    .fill(0, stride, chunk.row(i), stride);
                job.checkpoint();
            }
            for (Index i = 0; i < height; ++i) {
                for (Index j = 0; j < width; ++j) chunk.row(i)[j] -= means[j];
                chunk.row(i)[width] = 1;
            }
            const Slab<double> rows = chunk.all().part(0, 0, height, width + 1);
            multiply({sums, width + 1, width + 1, width + 1}, Update::add, rows.transposed(), rows,
                     Part::lower);
        }
    };
    job.stage("Scatter");
    const Index grain = chunk_rows * grain_for(chunk_rows * width / 2);
    const Array<double> sums = job.sum(size, grain, (width + 1) * (width + 1), add_rows);
    const double* const totals = &sums[width * (width + 1)];
    Dense<double> scatter(width, width);
    for (Index i = 0; i < width; ++i) {
        for (Index j = 0; j <= i; ++j) {
            scatter.row(j)[i] = scatter.row(i)[j] =
                sums[i * (width + 1) + j] - totals[i] / size * totals[j];
        }
        require_finite_kernel(scatter.row(i)[i]);
        means[i] += totals[i] / size;
    }
    return scatter;
}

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

}  // namespace

KernelComponents components_of_features(const PairTable& features, const PairTable* among_landmarks,
                                        const WantedComponents& wanted, Job& job) {
    const Index size = features.rows(), width = features.columns();
    require_memory(96.0 * width * width + 32.0 * size * std::min(wanted.count, width),
                   message("kernel PCA of ", size, " rows through ", width, " features"),
                   "lower n_landmarks or n_components");
    KernelComponents found;
    Dense<double> scatter = scatter_of(features, found.offsets, job), whitening;
    job.stage("Eigenvectors");
    if (among_landmarks) {
        whitening = whitening_of(*among_landmarks, job);
        const Dense<double> half = product(whitening.all(), scatter.all(), job);
        scatter = product(half.all(), whitening.all().transposed(), job);
    }
    const Index rank = scatter.rows;
    Eigenpairs axes;
    if (rank) axes = dense_eigenpairs(std::move(scatter), 0, std::min(wanted.count, rank), job);
    const Index count = wanted.positive(axes.values);
    found.values.assign(axes.values.begin(), axes.values.begin() + count);
    found.weights = Dense<double>(count, rank);
    std::copy_n(axes.vectors.begin(), count * rank, found.weights.values.begin());
    if (among_landmarks) found.weights = product(found.weights.all(), whitening.all(), job);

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
    return found;
}

}  // namespace starfold
