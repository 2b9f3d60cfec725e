#include "starfold/mds.hpp"

#include "base/instantiate.hpp"
#include "base/random.hpp"
#include "decomposition/scatter.hpp"
#include "linalg/symmetry.hpp"
#include "manifold/distinct.hpp"
#include "mds/dissimilarities.hpp"
#include "mds/smacof.hpp"
#include "starfold/classical_mds.hpp"

namespace starfold {
namespace {

void check_options(const MdsOptions& options, Index rows, Job& job) {
    require(options.components >= 1 && options.components <= 100'000,
            "n_components must be from 1 to 100000, but is ", options.components);
    require_at_least("max_iter", options.max_steps, 1);
    require_at_least("eps", options.tolerance, 0);
    require_at_least("n_init", options.starts, 1);
    if (options.start.rows) {
        require(options.start.rows == rows, "init must have ", rows, " rows, but has ",
                options.start.rows);
        require_shape(options.start);
        checked_magnitude(options.start, max_magnitude, job);
    }
    const bool has_table = options.classical_start && !options.search.is_plain();
    const double per_pair = !options.metric ? 40 : has_table ? 16 : 8;
    require_memory(rows * (0.5 * per_pair * rows + 40.0 * options.components),
                   message("MDS of ", rows, " rows"),
                   "fit a sample and transform the rest, or use Isomap with n_landmarks");
}

/// Columns that `values` lacks are zero.
Dense<double> as_map(VectorView<double> values, Index rows, Index components) {
    Dense<double> map(rows, components);
    const Index given = values.size / rows;
    for (Index i = 0; i < rows; ++i) {
        std::fill(std::copy_n(values.data + i * given, given, map.row(i)), map.row(i + 1), 0.0);
    }
    return map;
}

/// Whether float32 would blur the least distance among a few rows, beside the way to the `remotest`
/// one: that happens with a wild row, or with tight clumps far apart.
bool needs_doubles(const Rows& rows, const Space& space, Index remotest) {
    const Index size = row_count(rows), few = std::min<Index>(size, 24);
    double least = infinity, most = 0;
    for (Index i = 0; i < few; ++i) {
        most = std::max(most, space.measure(rows, i * size / few, remotest));
        for (Index j = 0; j < i; ++j) {
            const double reduced = space.measure(rows, i * size / few, j * size / few);
            if (reduced > 0) least = std::min(least, reduced);
        }
    }
    return least == infinity || most > least * (space.norm() == Norm::euclidean ? 1e7 : 3e3);
}

/// With so many columns, measuring in double would take longer than many steps do, and those stop
/// far short of float32's precision.
std::optional<PairTable> float_distances(const Rows& rows, const Space& space, Job& job) {
    if (space.dims() < 256 || !space.is_tiled()) return {};
    FloatPanels panels(rows, guess_frame(Observations{rows}, job), job);
    const Array<double>& squares = panels.squares();
    const auto largest = std::max_element(squares.begin(), squares.end());
    if (!(*largest > 1e-6 && *largest < 1e24) ||
        needs_doubles(rows, space, largest - squares.begin()))
        return {};
    const double unit = 1 / panels.frame().scale, more = space.norm() == Norm::euclidean ? unit : 1;
    return PairTable(rows, std::move(panels), space.norm(), [=, &space](double* sums, Index count) {
        for (Index i = 0; i < count; ++i) sums[i] = sums[i] * unit * more;
        space.to_distances(sums, count, sums);
    });
}

/// `scale_classically` gives the positions of classical scaling. The table is made only after that.
MdsResult best_map(const std::function<PairTable()>& make_table, const DistinctRows& distinct,
                   const MdsOptions& options,
                   const std::function<Array<double>()>& scale_classically, Job& job) {
    const Index rows = distinct.row_count();
    const MatrixView<double> given = options.start;
    Dense<double> start;
    if (given.rows)
        start = as_map({given.data, rows * given.cols}, rows, given.cols);
    else if (options.classical_start)
        start = as_map(scale_classically(), rows, options.components);
    job.stage("Distances");
    const auto stress = (options.metric ? metric_stress : ordinal_stress)(make_table(), job);

    MdsResult best;
    for (Index run = 0; run < (given.rows ? 1 : options.starts); ++run) {
        if (run > 0 || start.rows == 0) {
            const Random random = Random(options.seed).stream(run);
            start = Dense<double>(rows, options.components);
            for (std::size_t i = 0; i < start.values.size(); ++i)
                start.values[i] = random.uniform(i);
        }
        MdsResult found = smacof(*stress, start, distinct, options, job);
        // The raw stress can underflow. A metric map that has settled ranks alike by either.
        if (run == 0 || found.normalized_stress < best.normalized_stress) best = std::move(found);
    }
    return best;
}

}  // namespace

template <class T>
MdsResult mds(MatrixView<T> points, const MdsOptions& options, const Execution& execution) {
    Job job(execution);
    const Space space(points, options.search, job);
    check_options(options, points.rows, job);
    const Coordinates own = space.embed(points, job);
    const auto scale_classically = [&] {
        const auto scale = [&](auto rows) {
            return classical_mds(rows, options.search, {options.components}, execution).embedding;
        };
        // The coordinates are clear of underflow, and a start's scale does not matter.
        return options.search.is_plain() ? std::visit(scale, own.rows) : scale(points);
    };
    const auto make_table = [&] {
        auto table = options.metric ? float_distances(own.rows, space, job) : std::nullopt;
        return table ? std::move(*table) : PairTable(own.rows, own.rows, space, false, job);
    };
    return best_map(make_table, DistinctRows::of(own.rows, job), options, scale_classically, job);
}

template <class T>
MdsResult mds(DistanceMatrix<T> matrix, const MdsOptions& options, const Execution& execution) {
    Job job(execution);
    const Dissimilarities given(matrix, Diagonal::skip, job);
    check_options(options, matrix.rows, job);
    checked_symmetric(std::get<MatrixView<T>>(given.queries()), "precomputed distances", job);
    const auto scale_classically = [&] {
        return classical_mds(matrix, {options.components}, execution).embedding;
    };
    return best_map([&] { return given.table(); }, DistinctRows::of(given.queries(), {}, job),
                    options, scale_classically, job);
}

template <class T>
Array<double> dissimilarity_matrix(MatrixView<T> points, const SearchOptions& search,
                                   const Execution& execution) {
    Job job(execution);
    require_memory(8.0 * points.rows * points.rows,
                   message("the distances between ", points.rows, " rows"), "take fewer rows");
    return Dissimilarities(points, nullptr, search, job).table().written_out(job).values;
}

#define INSTANTIATE(T)                                                               \
    template MdsResult mds(MatrixView<T>, const MdsOptions&, const Execution&);      \
    template MdsResult mds(DistanceMatrix<T>, const MdsOptions&, const Execution&);  \
    template Array<double> dissimilarity_matrix(MatrixView<T>, const SearchOptions&, \
                                                const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
