#include "mixture/deconvolution.hpp"

#include "linalg/cholesky.hpp"
#include "linalg/dense.hpp"

namespace starfold {
namespace {

/// The lower triangle of V G V, for symmetric matrices of which G is given as a triangle.
Dense<double> sandwich(const double* outer, const double* inner, Index dims, Job& job) {
    const Slab<const double> side{outer, dims, dims, dims};
    Dense<double> middle(dims, dims), half(dims, dims);
    for (Index a = 0; a < dims; ++a) std::copy_n(inner + triangle(a), a + 1, middle.row(a));
    mirror_lower(middle.all(), job);
    multiply(half.all(), Update::assign, middle.all(), side, job);
    multiply(middle.all(), Update::assign, side, half.all(), job, Part::lower);
    return middle;
}

/// Whether the other columns leave under a millionth of some column's variance unexplained.
bool is_thin(const double* covariance, Index dims, Job& job) {
    Array<double> factor(dims * dims);
    bool thin = !inverse_cholesky(covariance, dims, factor.data(), job);
    for (Index j = 0; j < dims * dims && !thin; j += dims + 1) {
        thin = covariance[j] * factor[j] * factor[j] > 1e6;
    }
    return thin;
}

}  // namespace

Shape convolved_shape(Shape shape, Noise noise) {
    const bool diagonal = !shape.matrices() && noise == Noise::sigmas;
    return {diagonal ? CovarianceType::diagonal : CovarianceType::full, shape.components,
            shape.dims};
}

NoisyMixture::NoisyMixture(const MixtureView& mixture, Shape convolved, Job& job)
    : shape(convolved), mixture_(mixture), covariances_(shape.covariance_values(), 0.0) {
    require_memory(16.0 * panel_rows * shape.covariance_size(), "the rows' factors",
                   "use fewer columns");
    const Shape own = Shape::of(mixture);
    for (Index c = 0; c < shape.components; ++c) {
        log_weights.push_back(log_weight(mixture, c));
        if (own.matrices()) {
            std::copy_n(&mixture.covariances[own.covariance_at(c)], own.covariance_size(),
                        &covariances_[shape.covariance_at(c)]);
        }
        for (Index j = 0; j < shape.dims; ++j) {
            covariances_[shape.variance_at(c, j)] = mixture.covariances[own.variance_at(c, j)];
        }
        thin.push_back(own.matrices() && is_thin(covariance(c), shape.dims, job));
    }
}

// The sum of V z z' V + V - V T^-1 V over the rows needs only one product with V on each side.
Array<double> NoisyMixture::moments(const Array<double>& sums, Job& job) const {
    const Shape own = Shape::of(mixture_);
    const Index dims = shape.dims;
    Array<double> moments(own.sum_count(), 0.0);
    std::copy_n(sums.begin(), own.first_at(0), moments.begin());
    for (Index c = 0; c < shape.components; ++c) {
        const double count = sums[shape.count_at(c)], *const pull = &sums[shape.first_at(c)];
        double *const first = &moments[own.first_at(c)], *const second = &moments[own.second_at(c)];
        if (!own.matrices()) {
            for (Index j = 0; j < dims; ++j) {
                const double variance = covariances_[shape.variance_at(c, j)];
                first[j] = variance * pull[j];
                second[j] = variance * (count + variance * sums[shape.square_at(c, j)]);
            }
            continue;
        }
        const double* const matrix = covariance(c);
        if (thin[c]) {
            std::copy_n(pull, dims, first);
            for (Index n = 0; n < triangle(dims); ++n) second[n] += sums[shape.second_at(c) + n];
        } else {
            const Dense<double> change = sandwich(matrix, &sums[shape.second_at(c)], dims, job);
            for (Index a = 0; a < dims; ++a) {
                for (Index b = 0; b < dims; ++b) first[a] += matrix[a * dims + b] * pull[b];
                for (Index b = 0; b <= a; ++b) {
                    second[triangle(a, b)] += count * matrix[a * dims + b] + change.row(a)[b];
                }
            }
        }
        // More than the rounding error, so that a sudden shrinking or move stays positive definite.
        for (Index a = 0; a < dims; ++a) {
            second[triangle(a, a)] +=
                1e-14 * (count * matrix[a * dims + a] + second[triangle(a, a)]);
        }
    }
    return moments;
}

}  // namespace starfold
