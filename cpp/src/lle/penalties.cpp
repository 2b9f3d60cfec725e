#include "lle/penalties.hpp"

#include <cmath>
#include <numeric>

#include "base/quantile.hpp"
#include "base/serial_job.hpp"
#include "lle/local_geometry.hpp"

namespace starfold {
namespace {

constexpr double modified_regularization = 1e-3;

/// The result of solve(point, geometry, job) for each point.
template <class T>
std::vector<T> for_patches(const Rows& points, const Patches& patches, Job& job,
                           const std::function<T(Id, LocalGeometry&, Job&)>& solve) {
    std::vector<T> results(patches.size());
    job.stage("Fitting neighbourhoods");
    const Index grain = patch_grain(patches[0].size, column_count(points));
    job.for_blocks(patches.size(), grain, [&](Id begin, Id end) {
        LocalGeometry geometry(points);
        SerialJob serial(job);
        for (Id point = begin; point < end; ++point)
            results[point] = solve(point, geometry, serial);
    });
    return results;
}

/// The patch's weighted mean, less its owner.
std::vector<double> rebuilding_residual(LocalGeometry& geometry, Index size,
                                        double regularization) {
    std::vector<double> residual(size + 1, -1);
    geometry.barycentric_weights(regularization, residual.data());
    return residual;
}

/// The constant, and the coordinates in the tangent plane.
std::vector<double> affine_functions(const Eigenpairs& axes, Index size) {
    const Index rank = std::count_if(axes.values.begin(), axes.values.end(),
                                     [](double scatter) { return scatter > 0; });
    std::vector<double> free(size, 1 / std::sqrt(size));
    free.insert(free.end(), axes.vectors.begin(), axes.vectors.begin() + rank * size);
    return free;
}

/// The scatter of the axes from number `kept` on, over that of the others.
double tail_ratio(const Array<double>& scatters, Index kept) {
    const auto cut = scatters.begin() + std::min<Index>(kept, scatters.size());
    return std::reduce(cut, scatters.end()) / std::max(std::reduce(scatters.begin(), cut), 1e-300);
}

/// Of an even number, the mean of the middle two.
double median_of(std::vector<double> values) {
    const double upper = quantile(values, 0.5);
    return (quantile(values, 0.5 - 0.25 / values.size()) + upper) / 2;
}

/// The paper's s sets of weights are (1 - a) w plus the axes of least scatter, V, turned until each
/// sums to a. With u the unit vector along V V'1, their s squared residuals add up to what the
/// coordinate has in V but not along u, and one squared residual: sqrt(s) ((1 - a) w - owner) + u.
Penalty modified_penalty(LocalGeometry& geometry, Index size, double typical_tail, double tolerance,
                         Job& job) {
    const Eigenpairs axes = geometry.axes(size, job);
    Index kept = size - 1;
    for (; kept > 1; --kept) {
        const double tail = tail_ratio(axes.values, kept - 1);
        if (tail > 0 && tail >= typical_tail) break;
    }
    Penalty penalty{rebuilding_residual(geometry, size, modified_regularization),
                    {axes.vectors.begin(), axes.vectors.begin() + (kept + 1) * size}};
    double* const u = &penalty.free[kept * size];
    std::vector<double> projected(size, 0.0);
    for (Index a = kept; a < size; ++a) {
        const double* const axis = &axes.vectors[a * size];
        const double sum = std::reduce(axis, axis + size);
        for (Index i = 0; i < size; ++i) projected[i] += sum * axis[i];
    }
    const double length =
        std::sqrt(std::inner_product(projected.begin(), projected.end(), projected.begin(), 0.0));
    for (Index i = 0; length > tolerance && i < size; ++i) u[i] = projected[i] / length;
    const double root = std::sqrt(size - kept), sum = std::reduce(u, u + size);
    for (Index i = 0; i < size; ++i)
        penalty.residual[i] = (root - sum) * penalty.residual[i] + u[i];
    penalty.residual[size] = -root;
    return penalty;
}

}  // namespace

std::vector<Penalty> penalties_of(const Rows& points, Patches& patches, const LleOptions& options,
                                  Job& job) {
    const auto each = [&](const std::function<Penalty(Id, LocalGeometry&, Job&)>& solve) {
        return for_patches(points, patches, job, solve);
    };
    const auto rebuild = [&](Id point, LocalGeometry& geometry) {
        geometry.measure(patches[point], points, point);
        return rebuilding_residual(geometry, patches[point].size, options.regularization);
    };
    if (options.method == LleMethod::ltsa || options.method == LleMethod::hessian) {
        const std::vector<bool> loose = tie_loose_points(patches, options.n_components);
        return each([&](Id point, LocalGeometry& geometry, Job& serial) {
            Penalty penalty;
            if (loose[point]) penalty.residual = rebuild(point, geometry);
            // As firmly as a typical point is held, by about as many patches as it has neighbours.
            for (double& weight : penalty.residual) weight *= std::sqrt(patches[point].size);
            geometry.measure(patches[point], points, patches[point][0]);
            geometry.center();
            penalty.free =
                affine_functions(geometry.axes(options.n_components, serial), patches[point].size);
            return penalty;
        });
    }
    // Several sets of weights tie a closed group through the patches that reach into it.
    if (options.method == LleMethod::standard ||
        options.neighborhood.n_neighbors <= options.n_components + 1)
        open_closed_groups(patches);
    if (options.method == LleMethod::standard)
        return each([&](Id point, LocalGeometry& geometry, Job&) {
            return Penalty{rebuild(point, geometry), {}};
        });

    const double typical_tail = median_of(for_patches<double>(
        points, patches, job, [&](Id point, LocalGeometry& geometry, Job& serial) {
            geometry.measure(patches[point], points, point);
            return tail_ratio(geometry.axes(patches[point].size, serial).values,
                              options.n_components);
        }));
    return each([&](Id point, LocalGeometry& geometry, Job& serial) {
        geometry.measure(patches[point], points, point);
        return modified_penalty(geometry, patches[point].size, typical_tail,
                                options.modified_tolerance, serial);
    });
}

}  // namespace starfold
