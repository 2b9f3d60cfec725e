// Classical scaling of points. That of Euclidean distances is the projection on the principal axes,
// so it needs no table of them.
#include "base/instantiate.hpp"
#include "linalg/vectors.hpp"
#include "manifold/scaling.hpp"
#include "neighbors/pair_table.hpp"
#include "starfold/pca.hpp"

namespace starfold {
namespace {

/// The first fitted row is the origin, so that a large offset costs no precision.
Array<double> project(const ScalingView& model, const Rows& fitted, const Rows& queries, Job& job) {
    const Index dims = column_count(fitted), count = model.axes.rows;
    check_model(model, dims);
    Frame frame{std::vector<double>(dims)};
    copy_row(fitted, 0, frame.origin.data());
    frame.admit(queries, job);
    Array<double> positions(row_count(queries) * count);
    job.for_blocks(row_count(queries), grain_for(dims * count / 8), [&](Index begin, Index end) {
        Array<double> point(dims);
        for (Index i = begin; i < end; ++i) {
            load_rows(queries, i, 1, frame, point.data(), dims);
            for (Index c = 0; c < count; ++c) {
                positions[i * count + c] =
                    dot(point.data(), model.axes.row(c), dims) - model.offsets[c];
            }
        }
    });
    return positions;
}

template <class T>
Scaling principal_coordinates(MatrixView<T> points, const ScalingOptions& options,
                              const Execution& execution, Job& job) {
    const Index count = std::min(options.n_components, points.rows);
    require_memory(8.0 * count * (points.rows + points.cols), "the map", "lower n_components");
    Scaling scaling;
    if (points.rows > 1) {
        Pca found = pca(points, {{std::min(count, points.cols)}, PcaSolver::exact}, execution);
        scaling.axes = std::move(found.components);
        scaling.eigenvalues = std::move(found.variances);
    }
    pad_axes(scaling, count, points.cols);
    for (double& value : scaling.eigenvalues) value *= points.rows - 1;
    set_embedding(scaling, project(scaling.view(), points, points, job));
    return scaling;
}

Array<double> place_points(const ScalingView& model, const Rows& fitted, const Rows& queries,
                           const SearchOptions& search, Job& job) {
    require_shape(fitted);
    if (search.is_plain()) return project(model, fitted, queries, job);
    check_model(model, row_count(fitted));
    const Space space(fitted, search, job);
    const Coordinates from = space.embed_queries(queries, job), to = space.embed(fitted, job);
    const PairTable table(from.rows, to.rows, space, false, job);
    const Index width = model.axes.rows;
    Array<double> positions(table.rows() * width);
    job.stage("Placing rows");
    table.for_strips(job, [&](Index first, Index count, double* distances) {
        for (Index i = 0; i < count; ++i) {
            place(model, distances + i * table.stride(), &positions[(first + i) * width]);
        }
    });
    return positions;
}

}  // namespace

template <class T>
Scaling classical_mds(MatrixView<T> points, const SearchOptions& search,
                      const ScalingOptions& options, const Execution& execution) {
    Job job(execution);
    check_options(options);
    require_shape(points);
    if (search.is_plain()) return principal_coordinates(points, options, execution, job);
    const Index rows = points.rows;
    require_memory(8.0 * rows * rows, message("the distances between ", rows, " rows"),
                   "fit a sample and transform the rest, or use the Euclidean metric");
    const Space space(points, search, job);
    const Coordinates own = space.embed(points, job);
    const Array<double> table =
        PairTable(own.rows, own.rows, space, false, job).written_out(job).values;
    return scale_table(MatrixView<double>{table.data(), rows, rows}, options, job);
}

template <class Fitted, class T>
Array<double> classical_mds_transform(const ScalingView& model, MatrixView<Fitted> fitted,
                                      MatrixView<T> queries, const SearchOptions& search,
                                      const Execution& execution) {
    Job job(execution);
    return place_points(model, fitted, queries, search, job);
}

#define INSTANTIATE(T)                                                                         \
    template Scaling classical_mds(MatrixView<T>, const SearchOptions&, const ScalingOptions&, \
                                   const Execution&);                                          \
    template Array<double> classical_mds_transform(const ScalingView&, MatrixView<float>,      \
                                                   MatrixView<T>, const SearchOptions&,        \
                                                   const Execution&);                          \
    template Array<double> classical_mds_transform(const ScalingView&, MatrixView<double>,     \
                                                   MatrixView<T>, const SearchOptions&,        \
                                                   const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
