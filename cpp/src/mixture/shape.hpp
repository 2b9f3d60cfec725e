// Where things lie in a mixture's arrays, and in the sums of a step.
#pragma once

#include "base/serial_job.hpp"
#include "linalg/panel.hpp"
#include "starfold/mixture.hpp"

namespace starfold {

inline constexpr double log_two = 0.6931471805599453, log_two_pi = 1.8378770664093453;

/// The place of (i, j), with j up to i, in a lower triangle stored row by row.
constexpr Index triangle(Index i, Index j = 0) { return i * (i + 1) / 2 + j; }

struct Shape {
    CovarianceType type;
    Index components, dims;

    static Shape of(const MixtureView& mixture) {
        return {mixture.type, mixture.weights.size, mixture.dims};
    }

    bool tied() const { return type == CovarianceType::tied; }
    bool spherical() const { return type == CovarianceType::spherical; }
    bool matrices() const { return type == CovarianceType::full || tied(); }

    // Covariances, precisions and their factors.
    Index covariance_count() const { return tied() ? 1 : components; }
    Index covariance_size() const { return matrices() ? dims * dims : spherical() ? 1 : dims; }
    Index covariance_values() const { return covariance_count() * covariance_size(); }
    Index covariance_at(Index c) const { return tied() ? 0 : c * covariance_size(); }
    Index variance_at(Index c, Index axis) const {
        return covariance_at(c) + axis * (matrices() ? dims + 1 : spherical() ? 0 : 1);
    }
    /// Calls body(c, job) for each covariance. Threads take whole ones, or share each of a few wide
    /// ones through that job.
    template <class Body>
    void for_covariances(Job& job, const Body& body) const {
        const Index count = covariance_count(), grain = grain_for(8 * covariance_size());
        if (count <= grain || (matrices() && dims > 128 * count)) {
            for (Index c = 0; c < count; ++c) body(c, job);
            return;
        }
        job.for_each(count, grain, [&](Index c) { body(c, SerialJob(job)); });
    }

    // The sums: three totals; each component's count, with the background's last; and its first
    // and second moments. Those are about a point near its mean, its *anchor*, so nothing cancels.
    static constexpr Index weight_at = 0, likelihood_at = 1, entropy_at = 2;
    Index count_at(Index c) const { return 3 + c; }
    Index first_at(Index c) const { return count_at(components + 1) + c * dims; }
    Index second_size() const { return matrices() ? triangle(dims) : dims; }
    Index second_at(Index c) const {
        return first_at(components) + (tied() ? 0 : c) * second_size();
    }
    Index square_at(Index c, Index axis) const {
        return second_at(c) + (matrices() ? triangle(axis, axis) : axis);
    }
    Index sum_count() const { return second_at(components - 1) + second_size(); }

    /// Rows in a block: enough to repay its own buffers and sums, where there are that many.
    Index grain(Index rows) const {
        const Index blocks = sum_count() > 1 << 19 ? 4 : 8;
        const Index panels = std::min<Index>(rows / (blocks * panel_rows) + 1, 16);
        return std::max(panel_grain(components * (2 * second_size() + 30)), panels * panel_rows);
    }
};

/// Up to this many columns, distances are compiled for each number, and keep a row in registers.
inline constexpr int narrow_dims = 8;

}  // namespace starfold
