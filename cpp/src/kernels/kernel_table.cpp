#include "kernels/kernel_table.hpp"

#include <numeric>

#include "base/exp_log.hpp"
#include "base/instantiate.hpp"
#include "linalg/vectors.hpp"

namespace starfold {
namespace {

using simd::Doubles;

template <class Function>
PairTable::Finish each_vector(Function function) {
    return [function](double* sums, Index count) {
        for (Index i = 0; i < count; i += simd::lanes<double>)
            simd::store(sums + i, function(simd::load(sums + i)));
    };
}

template <class T>
MatrixView<T> to_directions(MatrixView<T> rows, Array<T>& storage, Job& job) {
    storage.resize(rows.rows * rows.cols);
    job.for_blocks(rows.rows, grain_for(rows.cols), [&](Index begin, Index end) {
        Array<double> row(rows.cols);
        for (Index i = begin; i < end; ++i) {
            std::copy_n(rows.row(i), rows.cols, row.data());
            if (dot(row.data(), row.data(), rows.cols) < 1e-250) {  // Lifted clear of underflow.
                for (double& value : row) value *= 0x1p700;
            }
            const double length = std::sqrt(dot(row.data(), row.data(), rows.cols));
            const double scale = length > 0 ? 1 / length : 0;
            for (Index j = 0; j < rows.cols; ++j) storage[i * rows.cols + j] = row[j] * scale;
        }
    });
    return {storage.data(), rows.rows, rows.cols};
}

Doubles power(Doubles base, double exponent) {
    Doubles result = simd::broadcast(1.0);
    if (exponent > 1024 || exponent != static_cast<int>(exponent)) {
        for (int i = 0; i < simd::lanes<double>; ++i) result[i] = std::pow(base[i], exponent);
        return result;
    }
    for (int bits = exponent; bits; bits >>= 1, base *= base) {
        if (bits & 1) result *= base;
    }
    return result;
}

Doubles hyperbolic_tangent(Doubles x) {
    const Doubles decay = simd::exp(-2 * simd::abs(x));
    return (x < 0 ? decay - 1 : 1 - decay) / (1 + decay);
}

PairTable::Finish finish_of(const Kernel& kernel, double gamma) {
    const double degree = kernel.degree, coef0 = kernel.coef0;
    switch (kernel.kind) {
        case KernelKind::polynomial:
            return each_vector([=](Doubles dot) { return power(gamma * dot + coef0, degree); });
        case KernelKind::sigmoid:
            return each_vector(
                [=](Doubles dot) { return hyperbolic_tangent(gamma * dot + coef0); });
        case KernelKind::rbf:
        case KernelKind::laplacian:
            return each_vector([=](Doubles reduced) { return simd::exp(-gamma * reduced); });
        default:
            return {};
    }
}

/// Nothing, if the basis lies so many of the kernel's widths from the origin that floats would blur
/// it, or that its products could overflow.
std::optional<PairTable> float_table(const KernelMap& map, double gamma, const Rows& queries,
                                     const Rows& basis, Job& job) {
    const std::optional<Norm> norm = norm_of(map.kernel.kind);
    // In this frame gamma is 1.
    const double scale = (norm == Norm::manhattan ? gamma : std::sqrt(gamma)) / map.unit;
    if (column_count(basis) < 32 || !(scale > 1e-150 && scale < 1e150)) return {};
    FloatPanels panels(basis, {map.origin, scale}, job);
    const Array<double>& squares = panels.squares();
    const double mean = std::accumulate(squares.begin(), squares.end(), 0.0) / squares.size();
    if (!(mean > 1e-20 && mean < (norm ? 256 : 1e20))) return {};
    PairTable table(queries, std::move(panels), norm, finish_of(map.kernel, 1));
    table.use_products(std::holds_alternative<MatrixView<float>>(basis) ? 256 : 8);
    return table;
}

}  // namespace

std::optional<Norm> norm_of(KernelKind kind) {
    if (kind == KernelKind::rbf) return Norm::euclidean;
    return kind == KernelKind::laplacian ? std::optional(Norm::manhattan) : std::nullopt;
}

void check_kernel(const Kernel& kernel) {
    const double gamma = kernel.gamma.value_or(1);
    require(gamma >= 0 && gamma < infinity, "gamma must be finite and at least 0, but is ", gamma);
    require(kernel.degree >= 0 && kernel.degree < infinity,
            "degree must be finite and at least 0, but is ", kernel.degree);
    require(std::isfinite(kernel.coef0), "coef0 must be finite, but is ", kernel.coef0);
}

void require_finite_kernel(double value) {
    require(std::isfinite(value),
            "the kernel's values overflow or are not real numbers; lower gamma or degree, or make "
            "degree a whole number");
}

KernelRows::KernelRows(KernelKind kind, const Rows& given, Job& job) : rows(given) {
    if (kind != KernelKind::cosine) return;
    std::visit(
        [&](auto view) {
            rows = to_directions(view, storage_.emplace<Array<simd::Scalar<decltype(view.data)>>>(),
                                 job);
        },
        given);
}

PairTable kernel_table(const KernelMap& map, const Rows& queries, const Rows& basis, Job& job,
                       bool rough) {
    const Kernel& kernel = map.kernel;
    if (kernel.kind == KernelKind::precomputed || row_count(basis) == 0) return PairTable(queries);
    const double gamma = kernel.gamma.value_or(1.0 / column_count(basis));
    if (auto table = rough ? float_table(map, gamma, queries, basis, job) : std::nullopt)
        return std::move(*table);
    PairTable table(queries, basis, Frame{map.origin, 1 / map.unit}, norm_of(kernel.kind),
                    finish_of(kernel, gamma), job);
    table.use_products(1e4 / gamma);
    return table;
}

Dense<double> map_table(const PairTable& table, const KernelMap& map, Slab<const double> weights,
                        Job& job) {
    constexpr Index strip_rows = 96, run_length = 256;
    Dense<double> outputs(table.rows(), weights.cols);
    const Index strips = grain_for(table.columns() * strip_rows / 4);
    job.for_blocks(table.rows(), strips * strip_rows, [&](Index begin, Index end) {
        Dense<double> run(strip_rows, std::min(run_length, simd::padded<double>(table.columns())));
        for (Index top = begin; top < end; top += strip_rows) {
            const Index height = std::min(strip_rows, end - top);
            const Slab<double> target = outputs.all().some_rows(top, height);
            for (Index i = top; i < top + height; ++i)
                std::copy(map.intercept.begin(), map.intercept.end(), outputs.row(i));
            const PairTable::Strip strip(table, top, height);
            for (Index left = 0; left < table.columns(); left += run_length) {
                const Index width = std::min(run_length, table.columns() - left);
                strip.fill(left, simd::padded<double>(width), run.row(0), run.cols);
                for (Index i = 0; i < height; ++i) {
                    for (Index j = 0; j < width; ++j) run.row(i)[j] -= map.offsets[left + j];
                }
                multiply(target, Update::add, run.all().part(0, 0, height, width),
                         weights.some_rows(left, width));
                job.checkpoint();
            }
        }
        const auto is_bad = [](double value) { return !std::isfinite(value); };
        if (std::any_of(outputs.row(begin), outputs.row(end), is_bad)) require_finite_kernel(NAN);
    });
    return outputs;
}

template <class Basis, class T>
Array<double> apply_kernel_map(const KernelMap& map, MatrixView<Basis> basis,
                               MatrixView<double> weights, MatrixView<T> queries,
                               const Execution& execution) {
    Job job(execution);
    check_kernel(map.kernel);
    require_positive("unit", map.unit);
    const Frame frame{map.origin};
    frame.admit(queries, job);
    if (basis.rows) frame.admit(basis, job);
    const Index values = basis.rows ? basis.rows : queries.cols;
    require_size("each column of the weights", weights.rows, values);
    require_size("the offsets", map.offsets.size(), values);
    require_size("the intercept", map.intercept.size(), weights.cols);
    require_memory(8.0 * queries.rows * weights.cols, "the result", "take fewer rows at a time");
    const KernelRows from(map.kernel.kind, queries, job);
    const KernelRows to(map.kernel.kind, basis, job);
    job.stage("Placing");
    return map_table(kernel_table(map, from.rows, to.rows, job, sizeof(Basis) + sizeof(T) == 8),
                     map, {weights.data, weights.rows, weights.cols, weights.cols}, job)
        .values;
}

#define INSTANTIATE_FOR(Basis, T)                                                \
    template Array<double> apply_kernel_map(const KernelMap&, MatrixView<Basis>, \
                                            MatrixView<double>, MatrixView<T>, const Execution&);
#define INSTANTIATE(T) INSTANTIATE_FOR(float, T) INSTANTIATE_FOR(double, T)
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
