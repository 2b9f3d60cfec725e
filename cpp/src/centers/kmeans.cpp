#include "centers/kmeans.hpp"

#include "base/instantiate.hpp"
#include "centers/partition.hpp"
#include "centers/seeding.hpp"

namespace starfold {
namespace {

/// Moves the centres until they settle, and leaves the partition on them. Returns the steps.
Index lloyd(Array<double>& centers, Partition& partition, const Frame& frame,
            const KMeansOptions& options, Job& job) {
    job.stage("k-means", 0, options.max_steps);
    partition.restart();
    partition.follow(centers, job);
    const double tolerance = options.tolerance * partition.sums().variance();
    for (Index step = 1;; ++step) {
        job.stage("k-means", step, options.max_steps);
        const Array<double> before = std::exchange(centers, partition.means(job));
        const bool changed = partition.follow(centers, job);
        if (step == options.max_steps || squared_shift(before, centers, frame) <= tolerance)
            return step;
        if (!changed) return step + 1;  // As is usual, the step that would move nothing counts.
    }
}

}  // namespace

KMeansResult fit_kmeans(const Source& rows, const KMeansOptions& options, Job& job) {
    require_at_least("max_iter", options.max_steps, 1);
    require_at_least("tol", options.tolerance, 0);
    const Sample sample = Sample::to_fit(rows, job);
    const Starts starts(options.start, options.clusters, sample, job);
    Partition partition(sample, options.clusters, options.max_steps, job);
    KMeansResult best;
    for (Index start = 0; start < starts.size(); ++start) {
        Array<double> centers = starts.get(start, sample, job);
        const Index steps = lloyd(centers, partition, sample.frame, options, job);
        const double inertia = partition.inertia(job);
        if (start > 0 && !improves(inertia, best.inertia)) continue;
        best = {std::move(centers), partition.take_labels(job), inertia, {}, steps};
        for (Index c = 0; c < options.clusters; ++c) {
            best.sizes.push_back(partition.sums().weight(c));
        }
    }
    best.inertia = sample.in_squared_units(best.inertia);
    return best;
}

template <class T>
KMeansResult kmeans(MatrixView<T> points, const KMeansOptions& options,
                    const Execution& execution) {
    Job job(execution);
    return fit_kmeans(Observations{points, Noise::none, {}, options.weights}, options, job);
}

KMeansResult kmeans(const Parts& parts, const KMeansOptions& options, const Execution& execution) {
    Job job(execution);
    return fit_kmeans(source_of(parts, options.weights), options, job);
}

#define INSTANTIATE(T) \
    template KMeansResult kmeans(MatrixView<T>, const KMeansOptions&, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
