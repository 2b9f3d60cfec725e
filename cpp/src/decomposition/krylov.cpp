#include "decomposition/krylov.hpp"

#include <cmath>

#include "base/random.hpp"
#include "decomposition/scatter.hpp"
#include "linalg/panel.hpp"
#include "linalg/vectors.hpp"
#include "spectral/eigenpairs.hpp"

namespace starfold {
namespace {

/// V X'X, in the precision W. Each block of rows serves both products while it is in the cache.
template <class W>
Array<double> apply_scatter(const Rows& rows, const Frame& frame, Slab<const double> vectors,
                            Job& job) {
    const Index dims = vectors.cols, count = vectors.rows, stride = simd::padded<W>(dims);
    const Index height = std::clamp<Index>((1 << 19) / (dims * sizeof(W)) / 12 * 12, 96, 240);
    Dense<W> across(dims, count);
    for (Index j = 0; j < dims; ++j) {
        for (Index v = 0; v < count; ++v) across.row(j)[v] = vectors(v, j);
    }
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        Dense<W> room(height, stride), along(height, count), part(count, dims);
        for (Index first = begin, run = 0; first < end; first += height, job.checkpoint()) {
            const Slab<W> block = room.all().part(0, 0, std::min(height, end - first), dims);
            const Slab<W> scores = along.all().some_rows(0, block.rows);
            load_rows(rows, first, block.rows, frame, block.data, stride);
            multiply(scores, Update::assign, block, across.all());
            multiply(part.all(), run ? Update::add : Update::assign, scores.transposed(), block);
            if (++run < 16 && first + height < end) continue;
            for (Index i = 0; i < count * dims; ++i) sums[i] += part.values[i];
            run = 0;
        }
    };
    const Index size = row_count(rows),
                grain = height * std::clamp<Index>(size / height / 8, 1, 16);
    return job.sum(size, grain, count * dims, add_rows);
}

}  // namespace

Array<double> scatter_products(const Source& rows, const Frame& frame, VectorView<double> vectors,
                               bool single, Job& job) {
    if (rows.remote) return rows.remote->add(scatter_products, rows, frame, vectors, single, job);
    const Index dims = frame.dims();
    return (single ? apply_scatter<float>
                   : apply_scatter<double>)(rows.points, frame,
                                            {vectors.data, vectors.size / dims, dims, dims}, job);
}

Array<double> bucket_sums(const Source& rows, const Frame& frame, Index buckets,
                          const Random& random, Job& job) {
    if (rows.remote) return rows.remote->add(bucket_sums, rows, frame, buckets, random, job);
    const Index size = rows.size(), dims = frame.dims(), width = dims + 2, last = buckets * width;
    const auto add_rows = [&](Index begin, Index end, double* sums) {
        Array<double> x(dims);
        for (Index row = begin; row < end; ++row) {
            load_rows(rows.points, row, 1, frame, x.data(), dims);
            double* const sum =
                sums + (buckets ? random.below(buckets, rows.first_row + row) : 0) * width;
            for (Index j = 0; j < dims; ++j) sum[j] += x[j];
            sum[dims] += 1, sum[dims + 1] += dot(x.data(), x.data(), dims);
        }
    };
    Array<double> sums = job.sum(size, size / 8 + grain_for(dims), last + width, add_rows);
    for (Index i = 0; i < last; ++i) sums[last + i % width] += sums[i];
    return sums;
}

Centering::Centering(const Source& rows, Index sketch_rows, std::uint64_t seed, Job& job)
    : frame(guess_frame(rows, job)) {
    const Index size = rows.size(), dims = frame.dims(), width = dims + 2;
    const Random random(seed);
    // Two buckets for each row of the sketch, one of either sign.
    const auto add_all = [&] { return bucket_sums(rows, frame, 2 * sketch_rows, random, job); };
    Array<double> sums = add_all();
    if (!is_good_guess(sums.back())) frame = frame_of(rows, job), sums = add_all();
    double* const total = &sums[2 * sketch_rows * width];
    for (Index j = 0; j < dims; ++j) total[j] /= size;
    const double spread = std::max(total[dims + 1] - size * dot(total, total, dims), 0.0);
    require(spread / frame.scale / frame.scale < infinity,
            "the values are too large: their sum of squares is not finite");

    sketch.resize(sketch_rows * dims);
    const double blur =
        0.1 * std::sqrt(spread / (dims * (sketch_rows + 1)));  // Keeps the rank full.
    job.for_each(sketch_rows, grain_for(4 * dims), [&](Index v) {
        const double *const plus = &sums[2 * v * width], *const minus = plus + width;
        for (Index j = 0; j < dims; ++j) {
            sketch[v * dims + j] = plus[j] - minus[j] - (plus[dims] - minus[dims]) * total[j] +
                                   blur * (random.uniform(size + v * dims + j) - 0.5);
        }
    });
    squares = spread / frame.scale / frame.scale;
    for (Index j = 0; j < dims; ++j) frame.origin[j] = frame.from_frame(total[j], j);
    if (spread > 0) frame.scale = std::ldexp(frame.scale, -std::ilogb(std::sqrt(spread / size)));
    frame.scale = std::min(frame.scale, 0x1p1000);
}

Index krylov_block(const Rows& rows, const PcaOptions& options) {
    // The same at every SIMD level, so that they give the same approximation.
    const Index step = std::holds_alternative<MatrixView<float>>(rows) ? 16 : 8;
    return (options.keep.count + std::min(options.spare, column_count(rows)) + step - 1) / step *
           step;
}

Pca krylov_axes(const Source& rows, const PcaOptions& options, bool single, Job& job) {
    const Index dims = rows.dims(), block = krylov_block(rows.points, options);
    const bool truncated = options.solver != PcaSolver::converged;
    const Index passes = std::min(options.passes, dims);
    job.stage("Mean");
    const Centering centering(rows, block, options.seed, job);
    const Frame& frame = centering.frame;

    SymmetricOperator scatter{dims, {}, block, 2.0 * rows.size() * dims, single ? 1e-7 : 1e-14};
    scatter.apply = [&, pass = Index{0}](const double* vectors, Index count,
                                         double* products) mutable {
        job.stage("Passes", pass, std::max(passes, pass + 1)), ++pass;
        const Array<double> sums =
            scatter_products(rows, frame, {vectors, count * dims}, single, job);
        std::copy(sums.begin(), sums.end(), products);
    };
    Eigenpairs pairs = lanczos(scatter,
                               {options.keep.count, Spectrum::largest, options.tolerance, truncated,
                                truncated ? passes * block : 0, centering.sketch, options.seed},
                               job);
    for (double& value : pairs.values) value = value / frame.scale / frame.scale;
    return {{frame.origin.begin(), frame.origin.end()},
            std::move(pairs.vectors),
            std::move(pairs.values),
            centering.squares};
}

// Within the leading rough axes, the exact products give the exact answer (Rayleigh-Ritz). Along
// each other axis u, v then moves by u'(S v - lambda v) / (lambda - lambda_u), which squares its
// error.
std::optional<Pca> polished_axes(const Source& rows, const Scatter& rough, Index count, Job& job) {
    const Index dims = rows.dims(), block = (count + 11) / 8 * 8, rest = dims - block;
    job.stage("Eigenvectors");
    const Eigenpairs all = dense_eigenpairs(copy_of({rough.sums.data(), dims, dims}), 0, dims, job);
    if (!(all.values[count - 1] > 1e-7 * all.values[0])) return {};
    const Slab<const double> leading{all.vectors.data(), block, dims, dims};
    const Slab<const double> others{&all.vectors[block * dims], rest, dims, dims};
    job.stage("Polishing");
    const Centering centering(rows, 0, 0, job);
    const Frame frame{centering.frame.origin};
    Dense<double> products(block, dims), within(block, block), axes(count, dims),
        misses(count, dims);
    products.values = scatter_products(rows, frame, {leading.data, block * dims}, false, job);
    multiply(within.all(), Update::assign, products.all(), leading.transposed());
    Eigenpairs pairs = dense_eigenpairs(std::move(within), 0, count, job);
    const Slab<const double> turn{pairs.vectors.data(), count, block, block};
    multiply(axes.all(), Update::assign, turn, leading);
    multiply(misses.all(), Update::assign, turn, products.all());
    Dense<double> moves(count, rest);
    multiply(moves.all(), Update::assign, misses.all(), others.transposed(), job);
    for (Index i = 0; i < count; ++i) {
        for (Index j = 0; j < rest; ++j) moves.row(i)[j] /= pairs.values[i] - all.values[block + j];
        if (!(dot(moves.row(i), moves.row(i), rest) < 1e-9)) return {};
    }
    multiply(axes.all(), Update::add, moves.all(), others, job);
    for (Index i = 0; i < count; ++i) fix_sign(axes.row(i), dims);
    return Pca{{frame.origin.begin(), frame.origin.end()},
               std::move(axes.values),
               std::move(pairs.values),
               centering.squares};
}

}  // namespace starfold
