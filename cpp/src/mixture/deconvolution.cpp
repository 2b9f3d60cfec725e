#include "mixture/deconvolution.hpp"

#include "mixture/convolved.hpp"
#include "mixture/density.hpp"

namespace starfold {
namespace {

using simd::Doubles;
constexpr int lanes = simd::lanes<double>;
constexpr int unrolled_dims = 6;  // Enough for a position and a velocity.

/// V G V, for symmetric matrices of which G is given as a triangle.
Array<double> sandwich(const double* outer, const double* inner, Index dims) {
    Array<double> half(dims * dims, 0.0), whole(dims * dims, 0.0);
    for (Index a = 0; a < dims; ++a) {
        for (Index t = 0; t < dims; ++t) {
            const double value = inner[triangle(std::max(a, t), std::min(a, t))];
            for (Index b = 0; b < dims; ++b) half[a * dims + b] += value * outer[t * dims + b];
        }
    }
    for (Index a = 0; a < dims; ++a) {
        for (Index t = 0; t < dims; ++t) {
            const double value = outer[a * dims + t];
            for (Index b = 0; b < dims; ++b) whole[a * dims + b] += value * half[t * dims + b];
        }
    }
    return whole;
}

}  // namespace

NoisyDensity::NoisyDensity(const Mixture& mixture, Job& job)
    : sum_shape{CovarianceType::full, Shape::of(mixture).components, mixture.dims},
      mixture_(mixture),
      job_(job),
      covariances_(sum_shape.covariance_values(), 0.0) {
    const Shape shape = Shape::of(mixture);
    for (Index c = 0; c < shape.components; ++c) {
        log_weights_.push_back(log_weight(mixture, c));
        if (shape.matrices()) {
            std::copy_n(&mixture.covariances[shape.covariance_at(c)], shape.covariance_size(),
                        &covariances_[sum_shape.covariance_at(c)]);
        }
        for (Index j = 0; j < shape.dims; ++j) {
            covariances_[sum_shape.variance_at(c, j)] =
                mixture.covariances[shape.variance_at(c, j)];
        }
    }
}

void NoisyDensity::score(const NoisyRows& rows, double* table) const {
    with_dims<unrolled_dims>(rows.dims, [&](auto fixed) {
        Convolved<fixed> convolved(rows.dims);
        for (int i = 0; i < panel_rows; i += lanes) {
            Doubles seen{};
            for (Index j = 0; j < rows.dims; ++j) seen += rows.seen(j, i);
            for (Index c = 0; c < sum_shape.components; ++c) {
                if (!fixed) checkpoint();
                convolved.factorize(rows, i, mean(c), covariance(c));
                const Doubles deviance = simd::min(convolved.deviance(), simd::broadcast(farthest));
                simd::store(table + c * panel_rows + i,
                            log_weights_[c] - 0.5 * (deviance + seen * log_two_pi));
            }
        }
    });
}

void NoisyDensity::add(const NoisyRows& rows, const double* shares, double* sums) const {
    Array<Doubles> lane_sums(rows.dims + triangle(rows.dims));
    with_dims<unrolled_dims>(rows.dims, [&](auto fixed) {
        Convolved<fixed> convolved(rows.dims);
        const Index dims = convolved.dims();
        Doubles *const first = lane_sums.data(), *const second = first + dims;
        for (Index c = 0; c < sum_shape.components; ++c) {
            std::fill_n(first, dims + triangle(dims), Doubles{});
            Doubles count{};
            for (int i = 0; i < panel_rows; i += lanes) {
                const Doubles share = simd::load(shares + c * panel_rows + i);
                if (simd::at_most(share, Doubles{}) == simd::first_bits(lanes)) continue;
                if (!fixed) checkpoint();
                convolved.factorize(rows, i, mean(c), covariance(c));
                convolved.invert();
                count += share;
                STARFOLD_UNROLLED_FOR (Index a = 0; a < dims; ++a) {
                    const Doubles weighted = share * convolved.solution(a);
                    first[a] += weighted;
                    STARFOLD_UNROLLED_FOR (Index b = 0; b <= a; ++b) {
                        Doubles& sum = second[triangle(a, b)];
                        sum = simd::fma(weighted, convolved.solution(b),
                                        simd::fma(-share, convolved.lower(a, b), sum));
                    }
                }
            }
            sums[sum_shape.count_at(c)] += simd::sum(count);
            double* const first_sums = sums + sum_shape.first_at(c);
            double* const second_sums = sums + sum_shape.second_at(c);
            for (Index n = 0; n < dims; ++n) first_sums[n] += simd::sum(first[n]);
            for (Index n = 0; n < triangle(dims); ++n) second_sums[n] += simd::sum(second[n]);
        }
    });
}

// The sum of V z z' V + V - V T^-1 V over the rows needs only one product with V on each side.
Array<double> NoisyDensity::moments(const Array<double>& sums) const {
    const Shape shape = Shape::of(mixture_);
    const Index dims = shape.dims;
    Array<double> moments(shape.sum_count(), 0.0);
    std::copy_n(sums.begin(), shape.first_at(0), moments.begin());
    for (Index c = 0; c < shape.components; ++c) {
        checkpoint();
        const double* const own = covariance(c);
        const Array<double> change = sandwich(own, &sums[sum_shape.second_at(c)], dims);
        double* second = &moments[shape.second_at(c)];
        for (Index a = 0; a < dims; ++a) {
            for (Index b = 0; b < dims; ++b) {
                moments[shape.first_at(c) + a] += own[a * dims + b] * sums[shape.first_at(c) + b];
            }
            for (Index b = shape.matrices() ? 0 : a; b <= a; ++b) {
                *second++ += sums[shape.count_at(c)] * own[a * dims + b] + change[a * dims + b];
            }
        }
    }
    return moments;
}

}  // namespace starfold
