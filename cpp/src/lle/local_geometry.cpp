#include "lle/local_geometry.hpp"

#include <cmath>
#include <numeric>

namespace starfold {
namespace {

/// As a share of the trace, the scatter that rounding alone can give an axis.
constexpr double rounding = 1e-13;

}  // namespace

void LocalGeometry::measure(VectorView<Id> patch, const Rows& rows, Index origin) {
    const Index columns = origin_.size(), width = simd::padded<double>(columns);
    size_ = patch.size, stride_ = simd::padded<double>(size_);
    offsets_.resize(size_ * width);
    products_.resize(size_ * stride_);
    copy_row(rows, origin, origin_.data());
    simd::Doubles most{};
    const auto subtract_origin = [&](auto points) {
        for (Index i = 0; i < size_; ++i) {
            double* const offset = &offsets_[i * width];
            simd::for_vectors(points.row(patch[i]), origin_.data(), columns,
                              [&](Index j, simd::Doubles point, simd::Doubles from) {
                                  simd::store(offset + j, point - from);
                                  most = simd::max(most, simd::abs(point - from));
                              });
        }
    };
    std::visit(subtract_origin, points_);
    const double unit = 1 / std::max(simd::sum(most), 1e-300);
    for (double& offset : offsets_) offset *= unit;
    const Slab<const double> offsets{offsets_.data(), size_, columns, width};
    std::fill(products_.begin(), products_.end(), 0.0);
    multiply({products_.data(), size_, size_, stride_}, Update::assign, offsets,
             offsets.transposed());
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
