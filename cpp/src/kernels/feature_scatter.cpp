#include "kernels/components.hpp"

namespace starfold {

Dense<double> scatter_of(const PairTable& features, std::vector<double>& means, Job& job) {
    constexpr Index strip_rows = 48, chunk_rows = 10 * strip_rows, sample_rows = 32;
    const Index size = features.rows(), width = features.columns();
    const Index stride = simd::padded<double>(width + 1);
    // Sums are taken about a rough mean, and a last column of ones gives the correction.
    Dense<double> sample(sample_rows, stride);
    Index picks[sample_rows];
    for (Index i = 0; i < sample_rows; ++i) picks[i] = i * size / sample_rows;
    PairTable::Strip(features, 0, sample_rows, picks).fill(0, stride, sample.row(0), stride);
    means.assign(sample.row(0), sample.row(0) + width);
    for (Index j = 0; j < width; ++j) {
        double sum = 0;
        for (Index i = 1; i < sample_rows; ++i) sum += sample.row(i)[j] - means[j];
        means[j] += sum / sample_rows;
    }

    const auto add_rows = [&](Index begin, Index end, double* sums) {
        Dense<double> chunk(std::min(chunk_rows, end - begin), stride);
        for (Index top = begin; top < end; top += chunk_rows) {
            const Index height = std::min(chunk_rows, end - top);
            for (Index i = 0; i < height; i += strip_rows) {
                PairTable::Strip(features, top + i, std::min(strip_rows, height - i))
                    .fill(0, stride, chunk.row(i), stride);
                job.checkpoint();
            }
            for (Index i = 0; i < height; ++i) {
                for (Index j = 0; j < width; ++j) chunk.row(i)[j] -= means[j];
                chunk.row(i)[width] = 1;
            }
            const Slab<double> rows = chunk.all().part(0, 0, height, width + 1);
            multiply({sums, width + 1, width + 1, width + 1}, Update::add, rows.transposed(), rows,
                     Part::lower);
        }
    };
    job.stage("Scatter");
    const Index grain = chunk_rows * grain_for(chunk_rows * width / 2);
    const Array<double> sums = job.sum(size, grain, (width + 1) * (width + 1), add_rows);
    const double* const totals = &sums[width * (width + 1)];
    Dense<double> scatter(width, width);
    for (Index i = 0; i < width; ++i) {
        for (Index j = 0; j <= i; ++j) {
            scatter.row(j)[i] = scatter.row(i)[j] =
                sums[i * (width + 1) + j] - totals[i] / size * totals[j];
        }
        require_finite_kernel(scatter.row(i)[i]);
        means[i] += totals[i] / size;
    }
    return scatter;
}

}  // namespace starfold
