#include "starfold/fuzzy.hpp"

#include "base/instantiate.hpp"
#include "centers/memberships.hpp"
#include "centers/seeding.hpp"

namespace starfold {
namespace {

void check_fuzzifier(double m) {
    require(m > 1 && m <= 100, "the fuzzifier m must be above 1 and at most 100, but is ", m);
}

FuzzyResult fit(const Source& rows, const FuzzyOptions& options, Job& job) {
    check_fuzzifier(options.fuzzifier);
    require_at_least("max_iter", options.max_steps, 1);
    require_at_least("tol", options.tolerance, 0);
    const Sample sample = Sample::to_fit(rows, job);
    const Starts starts(options.start, options.clusters, sample, job);
    // k-means++ favours outliers, and a fuzzy centre that starts on one tends to stay there.
    StartOptions at_random = options.start;
    at_random.seeding = Seeding::random;
    const Starts others(at_random, options.clusters, sample, job);
    const double tolerance = options.tolerance * mean_variance(sample, job);
    FuzzyResult best;
    for (Index start = 0; start < starts.size(); ++start) {
        Array<double> centers = (start % 2 ? others : starts).get(start, sample, job);
        Index steps = 0;
        for (bool settled = false;; ++steps) {
            job.stage("Fuzzy c-means", steps, options.max_steps);
            const FuzzySums sums = fuzzy_sums(sample, centers, options.fuzzifier, job);
            if (settled || steps == options.max_steps) {
                if (start > 0 && !improves(sums.objective, best.objective)) break;
                best = {std::move(centers), sums.objective, sums.crispness / sample.total_weight,
                        steps};
                break;
            }
            const Array<double> before = centers;
            sums.pulls.place(sample.frame, centers, job);
            settled = squared_shift(before, centers, sample.frame) <= tolerance;
        }
    }
    best.objective = sample.in_squared_units(best.objective);
    return best;
}

Array<double> memberships_of(const Rows& points, MatrixView<double> centers, double fuzzifier,
                             Job& job) {
    check_fuzzifier(fuzzifier);
    job.stage("Memberships");
    const Sample sample = Sample::to_place(points, {}, centers, job);
    const Index clusters = centers.rows;
    require_memory(8.0 * sample.size() * clusters, "the memberships",
                   "use fewer rows at a time, or KMeans");
    const Array<double> moved = sample.frame.to_frame({centers.data, clusters * centers.cols});
    Array<double> table(sample.size() * clusters);
    job.for_blocks(sample.size(), panel_grain(clusters * (centers.cols + 16)),
                   [&](Index begin, Index end) {
                       Memberships memberships(sample, moved, fuzzifier);
                       for_panels(begin, end, job, [&](Index first, int count) {
                           memberships.load(first, count);
                           for (int i = 0; i < count; ++i) {
                               double* const row = &table[(first + i) * clusters];
                               for (Index c = 0; c < clusters; ++c)
                                   row[c] = memberships.shares()[c * panel_rows + i];
                           }
                       });
                   });
    return table;
}

}  // namespace

template <class T>
FuzzyResult fuzzy_cmeans(MatrixView<T> points, const FuzzyOptions& options,
                         const Execution& execution) {
    Job job(execution);
    return fit(Observations{points, Noise::none, {}, options.weights}, options, job);
}

FuzzyResult fuzzy_cmeans(const Parts& parts, const FuzzyOptions& options,
                         const Execution& execution) {
    Job job(execution);
    return fit(source_of(parts, options.weights), options, job);
}

template <class T>
Array<double> fuzzy_memberships(MatrixView<T> points, MatrixView<double> centers, double fuzzifier,
                                const Execution& execution) {
    Job job(execution);
    return memberships_of(points, centers, fuzzifier, job);
}

#define INSTANTIATE(T)                                                                       \
    template FuzzyResult fuzzy_cmeans(MatrixView<T>, const FuzzyOptions&, const Execution&); \
    template Array<double> fuzzy_memberships(MatrixView<T>, MatrixView<double>, double,      \
                                             const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
