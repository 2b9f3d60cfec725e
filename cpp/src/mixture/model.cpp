#include "mixture/model.hpp"

#include <cmath>

#include "linalg/cholesky.hpp"

namespace starfold {
namespace {

double finite_log(double weight) { return weight > 0 ? std::log(weight) : -1e305; }

/// Returns the first covariance that is not positive definite, or their count.
Index find_factors(const double* covariances, Shape shape, Array<double>& factors, Job& job) {
    factors.resize(shape.covariance_values());
    std::atomic<Index> first_bad{shape.covariance_count()};
    shape.for_covariances(job, [&](Index c, Job& own) {
        const Index at = shape.covariance_at(c);
        bool valid = true;
        if (shape.matrices()) {
            valid = inverse_cholesky(covariances + at, shape.dims, &factors[at], own);
        } else {
            for (Index i = at; i < at + shape.covariance_size(); ++i) {
                valid &= covariances[i] > 0 && covariances[i] < infinity;
                factors[i] = 1 / std::sqrt(covariances[i]);
            }
        }
        if (!valid) atomic_min(first_bad, c);
    });
    return first_bad;
}

bool is_symmetric(const double* matrix, Index dims) {
    for (Index i = 0; i < dims; ++i) {
        for (Index j = 0; j < i; ++j) {
            const double scale = std::sqrt(matrix[i * dims + i]) * std::sqrt(matrix[j * dims + j]);
            const double gap = std::abs(matrix[i * dims + j] - matrix[j * dims + i]);
            if (!(gap <= 1e-5 * scale)) return false;
        }
    }
    return true;
}

}  // namespace

Shape checked_shape(const MixtureView& mixture, Noise noise) {
    const Shape shape = Shape::of(mixture);
    require(shape.components >= 1 && shape.dims >= 1, "the mixture is empty");
    require(shape.dims <= mixture.means.size, "the means are too few for ", shape.dims, " columns");
    require_size("the means", mixture.means.size, shape.components * shape.dims);
    if (noise == Noise::none) {
        require_size("the precision factors", mixture.precision_factors.size,
                     shape.covariance_values());
    } else {
        require_size("the covariances", mixture.covariances.size, shape.covariance_values());
    }
    if (mixture.log_weights.size > 0) {
        require_size("the log weights", mixture.log_weights.size, shape.components);
    }
    if (mixture.background_box.size > 0) {
        require(noise == Noise::none, "a background cannot be combined with noisy rows");
        require_size("the background's box", mixture.background_box.size, 2 * shape.dims);
    }
    return shape;
}

Array<double> checked_factors(const char* name, VectorView<double> values, Shape shape, Job& job) {
    require_size(name, values.size, shape.covariance_values());
    Array<double> factors;
    const Index bad = find_factors(values.data, shape, factors, job);
    for (Index c = 0; c < shape.covariance_count(); ++c) {
        const double* const matrix = values.data + shape.covariance_at(c);
        require(c != bad && (!shape.matrices() || is_symmetric(matrix, shape.dims)), name,
                shape.matrices() ? " must be symmetric and positive definite" : " must be positive",
                shape.covariance_count() > 1 ? message(", but number ", c, " is not") : "");
    }
    return factors;
}

void factorize(Mixture& mixture, Job& job) {
    const Shape shape = Shape::of(mixture);
    const Index bad =
        find_factors(mixture.covariances.data(), shape, mixture.precision_factors, job);
    require(bad == shape.covariance_count(), "component ", bad,
            " has an ill-defined empirical covariance: it has collapsed onto too few distinct "
            "rows, or onto a plane. Use fewer components, or raise reg_covar");
}

void factorize(Mixture& mixture, const Execution& execution) {
    Job job(execution);
    require(!mixture.weights.empty() && mixture.dims >= 1, "the mixture is empty");
    mixture.precision_factors =
        checked_factors("the covariances", mixture.covariances, Shape::of(mixture), job);
}

Array<double> precisions(VectorView<double> factors, Shape shape, Job& job) {
    Array<double> products(factors.size);
    shape.for_covariances(job, [&](Index c, Job& own) {
        const Index at = shape.covariance_at(c);
        if (shape.matrices()) {
            return times_own_transpose(&factors[at], shape.dims, &products[at], own);
        }
        for (Index i = at; i < at + shape.covariance_size(); ++i) {
            products[i] = factors[i] * factors[i];
        }
    });
    return products;
}

Array<double> precisions(const MixtureView& mixture, const Execution& execution) {
    Job job(execution);
    return precisions(mixture.precision_factors, checked_shape(mixture, Noise::none), job);
}

double log_determinant(const MixtureView& mixture, Index component) {
    const Shape shape = Shape::of(mixture);
    if (shape.spherical()) return shape.dims * std::log(mixture.precision_factors[component]);
    double sum = 0, product = 1;  // A logarithm only when the product nears the end of its range.
    for (Index axis = 0; axis < shape.dims; ++axis) {
        product *= mixture.precision_factors[shape.variance_at(component, axis)];
        if (product > 1e100 || product < 1e-100) sum += std::log(std::exchange(product, 1));
    }
    return sum + std::log(product);
}

double log_weight(const MixtureView& mixture, Index component) {
    return mixture.log_weights.size == 0 ? finite_log(mixture.weights[component])
                                         : mixture.log_weights[component];
}

double log_background(const MixtureView& mixture) {
    double sum = finite_log(mixture.background_weight);
    const VectorView<double> box = mixture.background_box;
    for (Index axis = 0; axis < mixture.dims; ++axis) {
        sum -= std::log(box[mixture.dims + axis] - box[axis]);
    }
    return sum;
}

}  // namespace starfold
