#include "manifold/scaling.hpp"

#include "linalg/lower_products.hpp"
#include "linalg/vectors.hpp"
#include "manifold/centered_squares.hpp"
#include "spectral/eigenpairs.hpp"

namespace starfold {
namespace {

/// Eigenvalues below this share of the largest are rounding, which their axes would magnify.
constexpr double negligible = 1e-13;

Eigenpairs top_eigenpairs(const CenteredSquares& matrix, const ScalingOptions& options, Job& job) {
    const Index count = std::min(options.n_components, matrix.size());
    if (options.dense) return dense_eigenpairs(matrix.written_out(job), 0, count, job);
    const auto apply = [&](const double* vectors, Index number, double* products) {
        matrix.apply(vectors, number, products, job);
    };
    return lanczos({matrix.size(), apply, lower_block},
                   {count, Spectrum::largest, options.tolerance, options.max_restarts}, job);
}

}  // namespace

void check_options(const ScalingOptions& options) {
    require_at_least("n_components", options.n_components, 1);
    require_at_least("tol", options.tolerance, 0);
    require_at_least("max_iter", options.max_restarts, 0);
}

void check_model(const ScalingView& model, Index references) {
    require_positive("the unit", model.unit);
    require_at_least("the length of each axis", references, 1);
    require_size("each axis", model.axes.cols, references);
    require_size("offsets", model.offsets.size, model.axes.rows);
}

double unit_near(double length) {
    return length > 0 ? std::ldexp(1.0, std::max(std::ilogb(length), -1000)) : 1;
}

Scaling find_axes(const Rows& distances, double unit, const ScalingOptions& options, Job& job) {
    job.stage("Eigenvectors");
    Eigenpairs pairs = top_eigenpairs({distances, unit}, options, job);
    const Index size = row_count(distances), count = pairs.values.size();
    const double floor = negligible * std::abs(pairs.values[0]);
    for (Index c = 0; c < count; ++c) {
        double* const axis = &pairs.vectors[c * size];
        const double value = pairs.values[c];
        const double factor = value > floor ? -0.5 / std::sqrt(value) : 0;
        subtract_mean(axis, size);
        for (Index j = 0; j < size; ++j) axis[j] *= factor;
        pairs.values[c] = value * unit * unit;
    }
    return {{},   std::move(pairs.values),  pairs.converged,
            unit, std::move(pairs.vectors), Array<double>(count, 0.0)};
}

void pad_axes(Scaling& scaling, Index count, Index length) {
    scaling.axes.resize(count * length, 0.0);
    scaling.eigenvalues.resize(count, 0.0);
    scaling.offsets.resize(count, 0.0);
}

void place(const ScalingView& model, double* distances, double* position) {
    const Index size = model.axes.cols;
    // Each axis sums to zero, so taking one square from all changes only the rounding of far rows.
    const double scale = 1 / model.unit, first = distances[0] * scale;
    for (Index j = 0; j < size; ++j) {
        distances[j] = (distances[j] * scale - first) * (distances[j] * scale + first);
    }
    for (Index c = 0; c < model.axes.rows; ++c) {
        position[c] = model.unit * dot(distances, model.axes.row(c), size) - model.offsets[c];
        require(std::isfinite(position[c]), "a row is too far from the fitted ones to be placed");
    }
}

Array<double> place_rows(const ScalingView& model, const Rows& distances, Job& job) {
    const Index rows = row_count(distances), count = model.axes.rows, size = model.axes.cols;
    Array<double> positions(rows * count);
    job.for_blocks(rows, grain_for(size * count / 8), [&](Index begin, Index end) {
        Array<double> row(size);
        for (Index i = begin; i < end; ++i) {
            copy_row(distances, i, row.data());
            place(model, row.data(), &positions[i * count]);
        }
    });
    return positions;
}

void set_embedding(Scaling& scaling, Array<double> positions) {
    const Index count = scaling.offsets.size(), rows = positions.size() / count;
    const Index length = scaling.axes.size() / count;
    const Slab<double> cells{positions.data(), rows, count, count};
    for (Index c = 0; c < count; ++c) {
        Array<double> column(rows);
        for (Index i = 0; i < rows; ++i) column[i] = cells(i, c);
        const double mean = subtract_mean(column.data(), rows);
        const auto is_nearer = [](double a, double b) { return std::abs(a) < std::abs(b); };
        const double sign = *std::max_element(column.begin(), column.end(), is_nearer) < 0 ? -1 : 1;
        for (Index i = 0; i < rows; ++i) cells(i, c) = sign * column[i];
        for (Index j = c * length; j < (c + 1) * length; ++j) scaling.axes[j] *= sign;
        scaling.offsets[c] = sign * mean;
    }
    scaling.embedding = std::move(positions);
}

Scaling scale_table(const Rows& distances, const ScalingOptions& options, Job& job) {
    const double unit = unit_near(checked_magnitude(distances, max_magnitude, job));
    Scaling scaling = find_axes(distances, unit, options, job);
    set_embedding(scaling, place_rows(scaling.view(), distances, job));
    return scaling;
}

}  // namespace starfold
