#include "mixture/deconvolution.hpp"

#include "mixture/density.hpp"

namespace starfold {
namespace {

/// The product of square matrices, of which the first is read through left(row, column).
template <class Left>
Array<double> product(const Left& left, const double* right, Index dims, Job& job) {
    Array<double> result(dims * dims, 0.0);
    job.for_each(dims, grain_for(dims * dims / 8), [&](Index a) {
        for (Index t = 0; t < dims; ++t) {
            const double value = left(a, t);
            for (Index b = 0; b < dims; ++b) result[a * dims + b] += value * right[t * dims + b];
        }
    });
    return result;
}

/// V G V, for symmetric matrices of which G is given as a triangle.
Array<double> sandwich(const double* outer, const double* inner, Index dims, Job& job) {
    const auto middle = [&](Index a, Index b) {
        return inner[triangle(std::max(a, b), std::min(a, b))];
    };
    const Array<double> half = product(middle, outer, dims, job);
    return product([&](Index a, Index b) { return outer[a * dims + b]; }, half.data(), dims, job);
}

}  // namespace

Shape convolved_shape(Shape shape, Noise noise) {
    const bool diagonal = !shape.matrices() && noise == Noise::sigmas;
    return {diagonal ? CovarianceType::diagonal : CovarianceType::full, shape.components,
            shape.dims};
}

NoisyMixture::NoisyMixture(const MixtureView& mixture, Shape convolved)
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
        const Array<double> change = sandwich(matrix, &sums[shape.second_at(c)], dims, job);
        for (Index a = 0; a < dims; ++a) {
            for (Index b = 0; b < dims; ++b) first[a] += matrix[a * dims + b] * pull[b];
            for (Index b = 0; b <= a; ++b) {
                second[triangle(a, b)] += count * matrix[a * dims + b] + change[a * dims + b];
            }
        }
    }
    return moments;
}

NoisyPanels::NoisyPanels(const NoisyMixture& model, const Observations& data, Job& job)
    : mixture(model), rows(data), convolved_(model.shape, job) {}

void NoisyPanels::score(Index first, int count, double* table) {
    rows.load(first, count);
    std::fill_n(table, mixture.shape.components * panel_rows, 0.0);
    for (int i = 0; i < count; i += Bundle::rows) {
        Bundle seen = 0;
        for (Index j = 0; j < rows.dims; ++j) seen = seen + rows.seen(j, i);
        for (Index c = 0; c < mixture.shape.components; ++c) {
            const Bundle deviance =
                each(simd::min<simd::Doubles>, convolve(c, i).deviance(), Bundle(farthest));
            fma(fma(seen, log_two_pi, deviance), -0.5, mixture.log_weights[c])
                .store(table + c * panel_rows + i);
        }
    }
}

void NoisyPanels::add(const double* shares, double* sums) {
    const Shape shape = mixture.shape;
    const Index dims = shape.dims;
    for (Index c = 0; c < shape.components; ++c) {
        lane_sums_.assign(dims + shape.second_size(), simd::Doubles{});
        simd::Doubles *const first = lane_sums_.data(), *const second = first + dims;
        for (int i = 0; i < panel_rows; i += Bundle::rows) {
            const Bundle share = Bundle::load(shares + c * panel_rows + i);
            if (share.all_zero()) continue;
            sums[shape.count_at(c)] += simd::sum(share.folded());
            convolve(c, i).invert();
            const Bundle *const solution = convolved_.solution(), *const inverse =
                                                                      convolved_.inverse();
            for (Index a = 0, n = 0; a < dims; ++a) {
                const Bundle weighted = share * solution[a];
                first[a] += weighted.folded();
                for (Index b = shape.matrices() ? 0 : a; b <= a; ++b, ++n) {
                    second[n] += fma(weighted, solution[b], -share * inverse[n]).folded();
                }
            }
        }
        double *const first_sums = sums + shape.first_at(c), *const second_sums =
                                                                 sums + shape.second_at(c);
        for (Index n = 0; n < dims; ++n) first_sums[n] += simd::sum(first[n]);
        for (Index n = 0; n < shape.second_size(); ++n) second_sums[n] += simd::sum(second[n]);
    }
}

}  // namespace starfold
