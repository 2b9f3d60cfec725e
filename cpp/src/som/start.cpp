#include "som/start.hpp"

#include "linalg/vectors.hpp"

namespace starfold {
namespace {

constexpr int axis_steps = 12;

using Vector = std::vector<double>;

/// Each column's mean over the cells that are known, in the frame.
Vector column_means(const Cells& data, Job& job) {
    const Index dims = data.sample.dims();
    const Array<double> sums = known_sums(data, job);
    Vector means(dims);
    for (Index j = 0; j < dims; ++j) {
        require(sums[dims + j] > 0, "column ", j, " has no values");
        means[j] = sums[j] / sums[dims + j];
    }
    return means;
}

/// Known values less `mean`, which stands in for their gaps.
Array<double> offsets_of(Array<double> values, const Vector& mean, Job& job) {
    const Index dims = mean.size();
    job.for_each(values.size() / dims, grain_for(dims), [&](Index i) {
        double* const row = &values[i * dims];
        for (Index j = 0; j < dims; ++j) row[j] = std::isnan(row[j]) ? 0 : row[j] - mean[j];
    });
    return values;
}

/// Moves `middle`, which stands in for the gaps, to the mean of the rows.
void move_to_mean(const Array<double>& rows, Vector& middle, Job& job) {
    const Index dims = middle.size(), count = rows.size() / dims;
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        for (const double* row = &rows[begin * dims]; begin < end; ++begin, row += dims) {
            for (Index j = 0; j < dims; ++j) sums[j] += std::isnan(row[j]) ? 0 : row[j] - middle[j];
        }
    };
    const Array<double> sums = job.sum(count, grain_for(dims), dims, add_rows);
    for (Index j = 0; j < dims; ++j) middle[j] += sums[j] / count;
}

/// Roughly the first principal axis, by power iteration, as long as the standard deviation along
/// it. Leaves the rows with their parts across it.
Vector take_axis(Array<double>& offsets, Index dims, const Random& random, Job& job) {
    const Index count = offsets.size() / dims;
    Vector axis(dims);
    for (Index j = 0; j < dims; ++j) axis[j] = random.normal(j);
    for (int step = 0; step < axis_steps; ++step) {
        const auto add_rows = [&](Index begin, Index end, double* sums) {
            for (Index i = begin * dims; i < end * dims; i += dims) {
                const double along = dot(&offsets[i], axis.data(), dims);
                simd::for_vectors(&offsets[i], sums, dims, [&](Index j, auto x, auto sum) {
                    simd::store(sums + j, sum + along * x);
                });
            }
        };
        const Array<double> next =
            job.sum(count, grain_for(dims / 2), simd::padded<double>(dims), add_rows);
        double largest = 0;
        for (Index j = 0; j < dims; ++j) largest = std::max(largest, std::abs(next[j]));
        if (!(largest > 0 && largest < infinity)) return Vector(dims);
        for (Index j = 0; j < dims; ++j) axis[j] = next[j] / largest;
    }
    const double square = dot(axis.data(), axis.data(), dims);
    const auto take_from = [&](Index begin, Index end) {
        double squares = 0;
        for (Index i = begin * dims; i < end * dims; i += dims) {
            const double along = dot(&offsets[i], axis.data(), dims) / square;
            for (Index j = 0; j < dims; ++j) offsets[i + j] -= along * axis[j];
            squares += along * along / count;
        }
        return squares;
    };
    const double variance = job.reduce(count, grain_for(dims), 0.0, take_from, std::plus{});
    for (double& part : axis) part *= std::sqrt(variance);
    return axis;
}

}  // namespace

Array<double> known_sums(const Cells& data, Job& job) {
    if (data.sample.remote) return data.sample.remote->add(known_sums, data, job);
    const Index dims = data.sample.dims();
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        Vector values(dims), weights(dims);
        for (Index row = begin; row < end; ++row) {
            data.read(row, values.data(), weights.data());
            for (Index j = 0; j < dims; ++j) {
                const double weight = weights[j] > 0 ? data.sample.weight(row) : 0;
                sums[j] += weight * values[j];
                sums[dims + j] += weight;
            }
        }
    };
    return job.sum(data.sample.size(), grain_for(4 * dims), 2 * dims, add_rows);
}

Array<double> first_prototypes(const Cells& data, const Grid& grid, const SomOptions& options,
                               Job& job) {
    const Sample& sample = data.sample;
    const Index dims = sample.dims();
    Vector middle = data.is_even() ? Vector(dims) : column_means(data, job);
    if (const MatrixView<double> given = options.centers; given.data) {
        require_size("the first prototypes", given.rows, grid.size());
        sample.frame.admit(given, job);
        return {given.data, given.row(given.rows)};
    }
    const auto draw = [&](const Random& random, Index count) {
        return data.known_values(draw_rows(sample, random, count), job);
    };
    Array<double> offsets;
    if (options.random_start) {
        offsets = offsets_of(draw(Random(options.seed), grid.size()), middle, job);
    } else {
        const Random fixed(0);  // This start is the same whatever the seed.
        // The first epochs wash out more error than so few rows leave.
        const Index count =
            std::min(std::clamp<Index>((1 << 19) / dims, 256, 1024), 4 * sample.size());
        Array<double> rows = draw(fixed, count);
        move_to_mean(rows, middle, job);
        Array<double> centered = offsets_of(std::move(rows), middle, job);
        Vector down = take_axis(centered, dims, fixed.stream(0), job);
        Vector across = take_axis(centered, dims, fixed.stream(1), job);
        if (grid.columns > grid.rows) std::swap(down, across);
        // The nodes span two standard deviations each way.
        const auto place = [](Index i, Index side) {
            return side > 1 ? 4.0 * i / (side - 1) - 2 : 0;
        };
        offsets.resize(grid.size() * dims);
        for (Index node = 0; node < grid.size(); ++node) {
            const double y = place(node / grid.columns, grid.rows),
                         x = place(node % grid.columns, grid.columns);
            for (Index j = 0; j < dims; ++j) offsets[node * dims + j] = y * down[j] + x * across[j];
        }
    }
    for (Index i = 0; i < grid.size() * dims; i += dims) {
        for (Index j = 0; j < dims; ++j) offsets[i + j] += middle[j];
    }
    return sample.frame.from_frame(offsets);
}

}  // namespace starfold
