#include <numeric>

#include "base/random.hpp"
#include "mixture/model.hpp"

namespace starfold {
namespace {

/// How many of the points each class and all before it get.
Array<double> class_ends(const MixtureView& mixture, Index count, Random random, Job& job) {
    Array<double> levels(mixture.weights.size);
    std::partial_sum(mixture.weights.begin(), mixture.weights.end(), levels.begin());
    const Index classes = class_count(mixture);
    const auto draw = [&](Index begin, Index end, double* counts) {
        for (Index i = begin; i < end; ++i) {
            const auto last = levels.begin() + classes - 1;
            ++counts[std::upper_bound(levels.begin(), last, random.uniform(i)) - levels.begin()];
        }
    };
    Array<double> ends = job.sum(count, light_grain, classes, draw);
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    return ends;
}

/// Turns unit normal draws into a component's, by undoing its whitening.
void color(const MixtureView& mixture, Index c, double* point) {
    const Shape shape = Shape::of(mixture);
    for (Index a = 0; a < shape.dims; ++a) {
        const double* const factors = &mixture.precision_factors[shape.variance_at(c, a)];
        const double offset = point[a] / factors[0];
        for (Index b = 1; shape.matrices() && a + b < shape.dims; ++b) {
            point[a + b] -= factors[b] * offset;
        }
        point[a] = mixture.means[c * shape.dims + a] + offset;
    }
}

}  // namespace

MixtureSample sample_mixture(const MixtureView& mixture, Index count, std::uint64_t seed,
                             const Execution& execution) {
    Job job(execution);
    const Shape shape = checked_shape(mixture, Noise::none);
    const Index dims = shape.dims;
    require_at_least("n_samples", count, 1);
    require_memory(8.0 * count * (dims + 1), "the sample", "draw fewer points at a time");
    job.stage("Sampling");
    const Array<double> ends = class_ends(mixture, count, Random(seed).stream(0), job);
    const Random random = Random(seed).stream(1);
    MixtureSample sample{Array<double>(count * dims), Array<Index>(count)};
    job.for_each(count, grain_for(16 * dims + shape.second_size()), [&](Index row) {
        const Index c = std::upper_bound(ends.begin(), ends.end(), row) - ends.begin();
        double* const point = &sample.points[row * dims];
        if (c < shape.components) {
            sample.labels[row] = c;
            for (Index j = 0; j < dims; ++j) point[j] = random.normal(row * dims + j);
            return color(mixture, c, point);
        }
        sample.labels[row] = -1;
        const VectorView<double> box = mixture.background_box;
        for (Index j = 0; j < dims; ++j) {
            point[j] = box[j] + (box[dims + j] - box[j]) * random.uniform(2 * (row * dims + j));
        }
    });
    return sample;
}

}  // namespace starfold
