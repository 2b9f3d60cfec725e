#include "lle/local_geometry.hpp"

#include <cmath>
#include <numeric>

#include "linalg/vectors.hpp"

namespace starfold {
namespace {

/// As a share of the trace, the scatter that rounding alone can give an axis.
constexpr double rounding = 1e-13;

}  // namespace

void LocalGeometry::measure(VectorView<Id> patch, const Rows& rows, Index origin) {
    size_ = patch.size, stride_ = simd::padded<double>(size_);
    copy_row(rows, origin, origin_.data());
    const auto multiply_in = [&](double unit) {
        std::visit([&](auto points) { multiply_offsets(points, patch, unit); }, points_);
        return trace();
    };
    double total = multiply_in(1);
    if (total < 1e-200) total = multiply_in(0x1p700);  // Clear of underflow.
    const double scale = total > 0 ? 1 / total : 0;
    for (double& product : products_) product *= scale;
}

template <class T>
void LocalGeometry::multiply_offsets(MatrixView<T> points, VectorView<Id> patch, double unit) {
    constexpr Index run = 248;  // Columns whose offsets stay in the first cache.
    const Index width = std::min(simd::padded<double>(points.cols), run);
    const bool is_wide = points.cols >= 16 * double_lanes;
    offsets_.resize(size_ * width);
    products_.assign(size_ * stride_, 0.0);
    const Slab<double> products{products_.data(), size_, size_, stride_};
    for (Index left = 0; left < points.cols; left += run) {
        const Slab<double> offsets{offsets_.data(), size_, std::min(run, points.cols - left),
                                   width};
        for (Index i = 0; i < size_; ++i) {
            const T* const point = points.row(patch[i]) + left;
            double* const offset = &offsets(i, 0);
            simd::for_vectors(point, &origin_[left], offsets.cols,
                              [=](Index j, simd::Doubles to, simd::Doubles from) {
                                  __builtin_prefetch(point + j + run, 0, 2);
                                  simd::store(offset + j, (to - from) * unit);
                              });
        }
        if (!is_wide) return multiply(products, Update::assign, offsets, offsets.transposed());
        for (Index top = 0; top < size_; top += 4) {
            const Index height = std::min<Index>(4, size_ - top);
            add_dots(products.some_rows(top, height), offsets.some_rows(top, height),
                     offsets.some_rows(0, top + height));
        }
    }
    for (Index i = 0; i < size_; ++i) {
        for (Index j = 0; j < i; ++j) products(j, i) = products(i, j);
    }
}

void LocalGeometry::center() {
    std::vector<double> means(size_);
    for (Index i = 0; i < size_; ++i) means[i] = std::reduce(row(i), row(i) + size_) / size_;
    const double mean = std::reduce(means.begin(), means.end()) / size_;
    for (Index i = 0; i < size_; ++i) {
        for (Index j = 0; j < size_; ++j) row(i)[j] += mean - means[i] - means[j];
    }
}

double LocalGeometry::trace() const {
    double sum = 0;
    for (Index i = 0; i < size_; ++i) sum += row(i)[i];
    return sum;
}

// Solves (products + ridge) w = 1 by elimination, which a definite matrix lets go without pivoting.
void LocalGeometry::barycentric_weights(double regularization, double* weights) {
    const double total = trace();
    const double ridge = total > 0 ? std::clamp(regularization, rounding, 1 / rounding) * total : 1;
    factor_ = products_;
    const Slab<double> cells{factor_.data(), size_, size_, stride_};
    std::fill_n(weights, size_, 1.0);
    for (Index pivot = size_ - 1; pivot >= 0; --pivot) {
        const double* const source = &cells(pivot, 0);
        const double reciprocal = cells(pivot, pivot) = 1 / (source[pivot] + ridge);
        for (Index i = pivot - 1; i >= 0; --i) {
            const double share = source[i] * reciprocal;
            weights[i] -= share * weights[pivot];
            for (Index j = 0; j <= i; j += double_lanes)
                simd::store(&cells(i, j),
                            simd::load(&cells(i, j)) - share * simd::load(source + j));
        }
    }
    for (Index i = 0; i < size_; ++i) {
        for (Index j = 0; j < i; ++j) weights[i] -= cells(i, j) * weights[j];
        weights[i] *= cells(i, i);
    }
    const double sum = std::reduce(weights, weights + size_);
    for (Index i = 0; i < size_; ++i) weights[i] /= sum;
}

Eigenpairs LocalGeometry::axes(Index count, Job& job) const {
    Dense<double> matrix(size_, size_);
    for (Index i = 0; i < size_; ++i) std::copy_n(row(i), size_, matrix.row(i));
    Eigenpairs pairs = dense_eigenpairs(std::move(matrix), 0, std::min(count, size_), job);
    const double noise = rounding * trace();
    for (double& scatter : pairs.values) scatter = scatter > noise ? scatter : 0;
    return pairs;
}

}  // namespace starfold
