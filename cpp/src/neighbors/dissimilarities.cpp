// The measures that no box bounds, so that every pair is taken.
#include "base/instantiate.hpp"
#include "base/simd.hpp"
#include "linalg/panel.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {
namespace {

using simd::Doubles;

/// What one column adds above and below the line. Every measure here follows from the two sums.
template <Dissimilarity kind>
std::pair<Doubles, Doubles> terms(Doubles a, Doubles b) {
    const Doubles zero{}, one = simd::broadcast(1.0), gap = simd::abs(a - b);
    switch (kind) {
        case Dissimilarity::canberra:
            return {gap > 0 ? gap / (simd::abs(a) + simd::abs(b)) : zero, zero};
        case Dissimilarity::bray_curtis:
            return {gap, simd::abs(a + b)};
        case Dissimilarity::hamming:
            return {gap > 0 ? one : zero, one};
        case Dissimilarity::jaccard:
            return {((a != 0) ^ (b != 0)) ? one : zero, ((a != 0) | (b != 0)) ? one : zero};
        default:
            return {gap >= 0 ? gap * gap : zero, gap >= 0 ? one : zero};
    }
}

template <Dissimilarity kind>
Doubles measure(const double* query, const double* panel, Index dims) {
    Doubles above{}, below{};
    for (Index axis = 0; axis < dims; ++axis) {
        const auto [top, bottom] =
            terms<kind>(simd::broadcast(query[axis]), simd::load(panel + axis * panel_rows));
        above += top, below += bottom;
    }
    if (kind == Dissimilarity::canberra) return above;
    if (kind != Dissimilarity::euclidean_with_gaps) return above > 0 ? above / below : above;
    const Doubles share = below / static_cast<double>(dims);
    return below > 0 ? simd::sqrt(above / share) : simd::broadcast(infinity);
}

auto measure_for(Dissimilarity kind) {
    using D = Dissimilarity;
    switch (kind) {
        case D::canberra:
            return &measure<D::canberra>;
        case D::bray_curtis:
            return &measure<D::bray_curtis>;
        case D::hamming:
            return &measure<D::hamming>;
        case D::jaccard:
            return &measure<D::jaccard>;
        default:
            return &measure<D::euclidean_with_gaps>;
    }
}

Array<double> tabulate(const Rows& queries, const Rows& points, Dissimilarity kind, Job& job) {
    const Index rows = row_count(queries), columns = row_count(points), dims = column_count(points);
    const Gaps gaps = kind == Dissimilarity::euclidean_with_gaps ? Gaps::allowed : Gaps::refused;
    for (const Rows& side : {queries, points}) {
        require_shape(side);
        checked_magnitude(side, max_magnitude, job, gaps);
    }
    require_size("each query", column_count(queries), dims);
    // A model keeps a copy of them.
    require_memory(16.0 * rows * columns, "the distances between all pairs of rows",
                   "take fewer rows, or a metric that a tree can search");
    const Array<double> panels = load_panels<double>(points, {std::vector<double>(dims)}, job);
    const auto measure_lanes = measure_for(kind);
    Array<double> table(rows * columns);
    job.stage("Distances");
    job.for_blocks(rows, grain_for(columns * dims / 4), [&](Index begin, Index end) {
        Array<double> query(dims), row(panel_count(columns) * panel_rows);
        for (Index i = begin; i < end; ++i) {
            copy_row(queries, i, query.data());
            for (Index j = 0; j < columns; j += simd::lanes<double>) {
                const double* const panel = &panels[(j - j % panel_rows) * dims + j % panel_rows];
                simd::store(&row[j], measure_lanes(query.data(), panel, dims));
            }
            std::copy_n(row.data(), columns, &table[i * columns]);
        }
    });
    return table;
}

}  // namespace

template <class T>
Array<double> dissimilarities(MatrixView<T> queries, MatrixView<T> points, Dissimilarity kind,
                              const Execution& execution) {
    Job job(execution);
    return tabulate(queries, points, kind, job);
}

#define INSTANTIATE(T)                                                                  \
    template Array<double> dissimilarities(MatrixView<T>, MatrixView<T>, Dissimilarity, \
                                           const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
