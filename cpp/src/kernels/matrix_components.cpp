#include <numeric>

#include "kernels/components.hpp"
#include "kernels/kernel_matrix.hpp"
#include "spectral/eigenpairs.hpp"

namespace starfold {
namespace {

constexpr Index default_restarts = 300;

template <class T>
Eigenpairs iterate(KernelMatrix<T>& matrix, Index size, const WantedComponents& wanted, Job& job) {
    SymmetricOperator product{size, [&](const double* vectors, Index count, double* products) {
                                  matrix.apply(vectors, count, products);
                              }};
    product.block = matrix.block, product.rounding = matrix.rounding();
    const double tolerance = std::max(wanted.tolerance, sizeof(T) == 4 ? 1e-7 : 0);
    job.stage("Eigenvectors");
    const Index restarts = wanted.max_restarts ? wanted.max_restarts : default_restarts;
    return lanczos(product, {wanted.count, Spectrum::largest, tolerance, restarts}, job);
}

/// How far the last eigenvalue found lies above the mean of the rest. A narrow kernel is nearly the
/// identity, whose eigenvectors are decided by far less than its eigenvalues.
double lead_of(const Array<double>& values, double trace, Index size) {
    const double rest = trace - std::reduce(values.begin(), values.end());
    return values.back() - std::max(rest / (size - 1 - values.size()), 0.0);
}

KernelComponents from_eigenpairs(const Eigenpairs& pairs, const std::vector<double>& means,
                                 const WantedComponents& wanted, Job& job) {
    const Index size = means.size();
    // The values were rounded before they were centred.
    const double noise = 1e-15 * std::sqrt(size) * std::abs(means[0]);
    const Index count = wanted.positive(pairs.values, noise);
    KernelComponents found{Array<double>(pairs.values.begin(), pairs.values.begin() + count),
                           {count, size},
                           {count, size},
                           means,
                           pairs.converged};
    job.for_each(count, grain_for(size), [&](Index c) {
        const double* const vector = &pairs.vectors[c * size];
        std::copy_n(vector, size, found.vectors.row(c));
        // Weights that add up to zero spare a new row's kernel its own centring.
        const double mean = std::reduce(vector, vector + size) / size;
        const double scale = 1 / std::sqrt(pairs.values[c]);
        for (Index i = 0; i < size; ++i) found.weights.row(c)[i] = (vector[i] - mean) * scale;
    });
    return found;
}

}  // namespace

KernelComponents components_of_matrix(const KernelMap& map, const Rows& rows,
                                      const WantedComponents& wanted, Job& job) {
    const Index size = row_count(rows);
    const bool whole = wanted.is_most_of(size);
    const auto reserve = [&](double bytes) {
        require_memory(bytes + 48.0 * size * wanted.count,
                       message("kernel PCA of ", size, " rows with ", wanted.count, " components"),
                       "set n_landmarks, or lower n_components");
    };
    // With many rows most of the work is reading the matrix, and with many columns computing it.
    // Floats halve both. They are kept only if their noise is below this share of the last
    // eigenvalue's lead. Rows in float32 have as much.
    const bool of_floats = std::holds_alternative<MatrixView<float>>(rows);
    const double float_accuracy = of_floats ? 1e-4 : 1e-6;
    const bool by_distance = norm_of(map.kernel.kind).has_value();
    const bool is_wide = by_distance && size >= 256 && column_count(rows) >= 512;
    if (!whole && (is_wide || size >= (of_floats ? 1024 : 4096))) {
        reserve(SymmetricTiles<float>::bytes(size));
        // Products of doubles may be large beside what is left of them after centring.
        KernelMatrix<float> matrix(kernel_table(map, rows, rows, job, of_floats || by_distance),
                                   job);
        if (matrix.noise() < infinity) {
            const Eigenpairs pairs = iterate(matrix, size, wanted, job);
            if (matrix.noise() <= float_accuracy * lead_of(pairs.values, matrix.trace(), size))
                return from_eigenpairs(pairs, matrix.means(), wanted, job);
        }
    }
    reserve(SymmetricTiles<double>::bytes(size) * (whole ? 5 : 1));
    KernelMatrix<double> matrix(kernel_table(map, rows, rows, job, of_floats), job);
    job.stage("Eigenvectors");
    const Eigenpairs pairs =
        whole ? dense_eigenpairs(matrix.written_out(), 0, wanted.count, job, wanted.least_share)
              : iterate(matrix, size, wanted, job);
    return from_eigenpairs(pairs, matrix.means(), wanted, job);
}

}  // namespace starfold
