// Placing new rows on a fitted map.
#include "base/instantiate.hpp"
#include "mds/disparity_curve.hpp"
#include "mds/dissimilarities.hpp"
#include "mds/stress.hpp"
#include "starfold/mds.hpp"

namespace starfold {
namespace {

using simd::Doubles;
constexpr Index max_steps = 200;
constexpr double tolerance = 1e-6;  // Of a step, as a share of the map's size.

/// The fitted positions, an axis a row, in units of their size.
class FixedMap {
public:
    FixedMap(MatrixView<double> positions, Index stride)
        : size_(positions.rows), axes_(positions.cols, stride) {
        for (Index i = 0; i < size_ * positions.cols; ++i)
            unit_ = std::max(unit_, std::abs(positions.data[i]));
        std::fill(axes_.values.begin(), axes_.values.end(), 0.0);
        means_.assign(axes_.rows, 0);
        for (Index i = 0; i < size_; ++i) {
            for (Index j = 0; j < axes_.rows; ++j)
                means_[j] += (axes_.row(j)[i] = positions.row(i)[j] / unit_) / size_;
        }
    }

    /// Adds to `place` the move from the position of `anchor` that lowers the stress. The bound on
    /// the stress that each step minimises is round, so its least within a ball is found by
    /// shortening the move.
    void settle(Index anchor, const double* disparities, double* place) const {
        const Index dims = axes_.rows;
        const double reach = 2 * disparities[anchor] / unit_;
        Array<double> here(dims), move(dims, 0.0), next(dims);
        for (Index step = 0; step < max_steps && reach > 0; ++step) {
            for (Index j = 0; j < dims; ++j) here[j] = axes_.row(j)[anchor] + move[j];
            push(here.data(), disparities, next.data());
            double length = 0, change = 0;
            for (Index j = 0; j < dims; ++j) {
                next[j] = means_[j] + next[j] / unit_ / size_ - axes_.row(j)[anchor];
                length = std::hypot(length, next[j]);
            }
            for (Index j = 0; j < dims; ++j) {
                if (length > reach) next[j] *= reach / length;
                change += std::abs(next[j] - move[j]);
            }
            move.swap(next);
            if (!(change > tolerance)) break;
        }
        for (Index j = 0; j < dims; ++j) place[j] += move[j] * unit_;
    }

private:
    /// The sum of each disparity times the unit vector from its row to `here`.
    void push(const double* here, const double* disparities, double* sums) const {
        constexpr int vectors = 4, width = vectors * double_lanes;
        const Index dims = axes_.rows;
        Array<Doubles> parts(dims, Doubles{});
        for (Index i = 0; i < size_; i += width) {
            Doubles ratios[vectors];
            STARFOLD_UNROLLED_FOR (Doubles& square : ratios) square = simd::broadcast(least_square);
            const auto gap = [&](Index j, int v) {
                return here[j] - simd::load(axes_.row(j) + i + v * double_lanes);
            };
            for (Index j = 0; j < dims; ++j) {
                STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                    ratios[v] = simd::fma(gap(j, v), gap(j, v), ratios[v]);
                }
            }
            STARFOLD_UNROLLED_FOR (int v = 0; v < vectors; ++v) {
                ratios[v] =
                    simd::inverse_sqrt(ratios[v]) * simd::load(disparities + i + v * double_lanes);
            }
            for (Index j = 0; j < dims; ++j) {
                parts[j] += simd::fma(ratios[0], gap(j, 0), ratios[1] * gap(j, 1)) +
                            simd::fma(ratios[2], gap(j, 2), ratios[3] * gap(j, 3));
            }
        }
        for (Index j = 0; j < dims; ++j) sums[j] = simd::sum(parts[j]);
    }

    Index size_;
    Dense<double> axes_;
    std::vector<double> means_;
    double unit_ = 1e-300;
};

/// The first of the nearest fitted rows. Given dissimilarities may hold zeros that are not a row's
/// own, so a fitted row that equals the query comes before the others.
Index find_anchor(const double* row, Index size, const Rows* given) {
    const Index nearest = std::min_element(row, row + size) - row;
    for (Index i = nearest; given && i < size; ++i) {
        const auto equals = [&](auto view) { return std::equal(row, row + size, view.row(i)); };
        if (row[i] == row[nearest] && std::visit(equals, *given)) return i;
    }
    return nearest;
}

Array<double> place(const MdsMap& map, const PairTable& table, const Rows* given, Job& job) {
    const Index size = table.columns(), dims = map.positions.cols;
    require(map.positions.rows == size, "the map has ", map.positions.rows,
            " rows, but there are dissimilarities to ", size);
    require_shape(map.positions);
    checked_magnitude(map.positions, std::numeric_limits<double>::max(), job);
    const FixedMap fixed(map.positions, table.stride());
    const DisparityCurve curve(map.curve);
    Array<double> places(table.rows() * dims);
    job.stage("Placing");
    table.for_strips(job, [&](Index first, Index count, double* row) {
        for (Index i = first; i < first + count; ++i, row += table.stride()) {
            const Index anchor = find_anchor(row, size, given);
            std::copy_n(map.positions.row(anchor), dims, &places[i * dims]);
            if (row[anchor] == 0) continue;
            curve.apply(row, size);
            fixed.settle(anchor, row, &places[i * dims]);
            job.checkpoint();
        }
    });
    return places;
}

}  // namespace

template <class Fitted, class T>
Array<double> mds_transform(const MdsMap& map, MatrixView<Fitted> fitted, MatrixView<T> queries,
                            const Execution& execution) {
    Job job(execution);
    const Rows rows = queries;
    return place(map, Dissimilarities(fitted, &rows, map.search, job).table(), nullptr, job);
}

template <class Fitted, class T>
Array<double> mds_transform(const MdsMap& map, DistanceMatrix<Fitted> fitted,
                            DistanceMatrix<T> queries, const Execution& execution) {
    Job job(execution);
    require(!fitted.offsets && fitted.rows == queries.cols && fitted.cols == queries.cols,
            "the fitted dissimilarities must be dense, and ", queries.cols, " x ", queries.cols);
    const Dissimilarities given(queries, Diagonal::keep, job);
    checked_magnitude(given.queries(), max_magnitude, job);
    const Rows rows = MatrixView<Fitted>{fitted.values, fitted.rows, fitted.cols};
    return place(map, given.table(), &rows, job);
}

#define INSTANTIATE_FOR(View, Fitted, T) \
    template Array<double> mds_transform(const MdsMap&, View<Fitted>, View<T>, const Execution&);
#define INSTANTIATE(T)                        \
    INSTANTIATE_FOR(MatrixView, float, T)     \
    INSTANTIATE_FOR(MatrixView, double, T)    \
    INSTANTIATE_FOR(DistanceMatrix, float, T) \
    INSTANTIATE_FOR(DistanceMatrix, double, T)
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
