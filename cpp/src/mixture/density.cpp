#include "mixture/density.hpp"

#include <cmath>
#include <optional>

#include "mixture/distances.hpp"

namespace starfold {
namespace {

/// Calls body with `dims` as a compile-time constant, or with 0 if it is above `Most`.
template <int Most, class Body>
void with_dims(Index dims, const Body& body) {
    if constexpr (Most > 0) {
        if (dims != Most) return with_dims<Most - 1>(dims, body);
    }
    body(std::integral_constant<int, Most>{});
}

/// A mixture as the kernels read it, with W the precision that they work in.
template <class W>
class Gaussians {
public:
    /// With no frame, the rows are read as they are.
    Gaussians(const MixtureView& mixture, std::optional<Frame> frame, Job& job)
        : shape_(Shape::of(mixture)), frame_(std::move(frame)), job_(job) {
        const Index dims = shape_.dims;
        for (Index c = 0; c < shape_.components; ++c) {
            peaks_.push_back(log_weight(mixture, c) + log_determinant(mixture, c) -
                             0.5 * dims * log_two_pi);
        }
        if (mixture.background_box.size > 0) background_ = log_background(mixture);

        means_.resize(mixture.means.size);
        for (Index c = 0; c < shape_.components; ++c) {
            const double* const mean = &mixture.means[c * dims];
            for (Index j = 0; j < dims; ++j) {
                means_[c * dims + j] = frame_ ? frame_->to_frame(mean[j], j) : mean[j];
            }
        }
        const double unit = frame_ ? 1 / frame_->scale : 1;
        const bool tiled = shape_.matrices() && (shape_.tied() || dims > narrow_dims);
        factor_size_ = tiled ? tiled_size(dims) : shape_.covariance_size();
        factors_.resize(shape_.covariance_count() * factor_size_);
        shape_.for_covariances(job, [&](Index c, Job& own) {
            const double* const factor = &mixture.precision_factors[shape_.covariance_at(c)];
            W* const target = &factors_[c * factor_size_];
            if (tiled) return tile_factor(factor, dims, unit, target, own);
            for (Index i = 0; i < factor_size_; ++i) target[i] = factor[i] * unit;
        });

        if (shape_.tied()) whiten_means();
    }

    void operator()(Panels& panels, double* table) const {
        const Index k = shape_.components, size = shape_.dims * panel_rows;
        // The scratch holds whitened or centred rows, then the framed rows, then the squares.
        const Index spare = shape_.matrices() ? size + tile_height * panel_rows : 0;
        const Index own = frame_ ? size : 0;
        W* const scratch = panels.scratch<W>(spare + own + k * panel_rows);
        const W* panel = scratch + spare;
        W* squares = scratch + spare + own;
        if (frame_) load_panel(panels.rows, panels.first, panels.count, *frame_, scratch + spare);
        if constexpr (std::is_same_v<W, double>) {
            if (!frame_) panel = panels.plain();
            squares = table;
        }
        find_squares(panel, scratch, squares);
        for (Index c = 0; c < k; ++c) {
            const double scale = shape_.spherical() ? factors_[c] * factors_[c] : 1;
            const auto peak = simd::broadcast(peaks_[c]);
            STARFOLD_UNROLLED_FOR (int i = 0; i < panel_rows; i += simd::lanes<double>) {
                const auto square = simd::load_widened(squares + c * panel_rows + i) * scale;
                simd::store(table + c * panel_rows + i,
                            simd::fma(simd::min(square, simd::broadcast(farthest)),
                                      simd::broadcast(-0.5), peak));
            }
        }
        if (background_) std::fill_n(table + k * panel_rows, panel_rows, *background_);
    }

private:
    /// A table of squared distances, which for spherical components are still to be scaled.
    void find_squares(const W* panel, W* scratch, W* squares) const {
        const Index k = shape_.components, dims = shape_.dims;
        if (shape_.type == CovarianceType::full) {
            return with_dims<std::is_same_v<W, double> ? narrow_dims : 0>(dims, [&](auto fixed) {
                for (Index c = 0; c < k; ++c) {
                    if (dims > 100) job_.checkpoint();
                    full_distances(fixed, dims, panel, &means_[c * dims],
                                   &factors_[c * factor_size_], scratch, squares + c * panel_rows);
                }
            });
        }
        if (shape_.type == CovarianceType::diagonal) {
            return diagonal_distances(panel, dims, means_.data(), factors_.data(), k, squares);
        }
        if (shape_.tied()) panel = whitened(factors_.data(), dims, panel, scratch);
        euclidean_distances(panel, dims, means_.data(), k, squares);
    }

    /// One covariance for all: in the coordinates that whiten it, distances are Euclidean.
    void whiten_means() {
        const Index dims = shape_.dims;
        Array<W> panel(dims * panel_rows), scratch((dims + tile_height) * panel_rows);
        for (Index first = 0; first < shape_.components; first += panel_rows) {
            const int count = std::min<Index>(panel_rows, shape_.components - first);
            const MatrixView<W> rows{means_.data(), shape_.components, dims};
            load_panel(rows, first, count, plain_frame(dims), panel.data());
            const W* const white = whitened(factors_.data(), dims, panel.data(), scratch.data());
            for (Index i = 0; i < count * dims; ++i) {
                means_[first * dims + i] = white[i % dims * panel_rows + i / dims];
            }
        }
    }

    Shape shape_;
    std::optional<Frame> frame_;
    Job& job_;
    Array<W> means_, factors_;
    Index factor_size_;
    std::vector<double> peaks_;
    std::optional<double> background_;
};

/// Centred on the heaviest component, and in units of about its width.
Frame frame_of(const MixtureView& mixture) {
    const auto& weights = mixture.weights;
    const Index c = std::max_element(weights.begin(), weights.end()) - weights.begin();
    const auto mean = mixture.means.begin() + c * mixture.dims;
    const double factor = mixture.precision_factors[Shape::of(mixture).covariance_at(c)];
    return {{mean, mean + mixture.dims}, std::exp2(std::logb(factor))};
}

/// Whether float32 holds each component's width, and its mean to a small part of that.
bool float_suffices(const MixtureView& mixture, const Frame& frame) {
    const Shape shape = Shape::of(mixture);
    const double unit = 1 / frame.scale;
    for (Index c = 0; c < shape.components; ++c) {
        for (Index j = 0; j < shape.dims; ++j) {
            const double factor = mixture.precision_factors[shape.variance_at(c, j)] * unit;
            const double mean = frame.to_frame(mixture.means[c * shape.dims + j], j);
            if (!(factor > 1e-9 && factor < 1e9 && std::abs(mean) * factor < 1e4)) return false;
        }
    }
    return true;
}

}  // namespace

Density make_density(const MixtureView& mixture, const Rows& rows, Job& job) {
    const Frame frame = frame_of(mixture);
    const bool single = std::holds_alternative<MatrixView<float>>(rows);
    if (single && mixture.dims > 2 * narrow_dims && float_suffices(mixture, frame)) {
        return Gaussians<float>(mixture, frame, job);
    }
    // Tied components are whitened before they are subtracted, so any offset must go first.
    const bool tied = mixture.type == CovarianceType::tied;
    return Gaussians<double>(mixture, tied ? std::optional(frame) : std::nullopt, job);
}

}  // namespace starfold
