#include "base/instantiate.hpp"
#include "manifold/scaling.hpp"
#include "neighbors/precomputed.hpp"

namespace starfold {
namespace {

template <class T>
MatrixView<T> checked_table(DistanceMatrix<T> distances, Diagonal diagonal, Job& job) {
    require(!distances.offsets, "classical scaling needs every distance, not a sparse matrix");
    check_distances(distances, diagonal, job);
    return {distances.values, distances.rows, distances.cols};
}

template <class T>
void require_symmetric(MatrixView<T> table, double longest, Job& job) {
    constexpr Index side = 32;
    const double allowed = longest * std::sqrt(std::numeric_limits<T>::epsilon());
    job.for_blocks(table.rows, side, [&](Index top, Index bottom) {
        for (Index j = 0; j < bottom; ++j) {
            for (Index i = top; i < bottom; ++i) {
                if (std::abs(table.row(i)[j] - table.row(j)[i]) <= allowed) continue;
                throw std::invalid_argument(
                    message("precomputed distances must be symmetric, but (", i, ", ", j, ") is ",
                            table.row(i)[j], " and (", j, ", ", i, ") is ", table.row(j)[i]));
            }
        }
    });
}

}  // namespace

template <class T>
Scaling classical_mds(DistanceMatrix<T> distances, const ScalingOptions& options,
                      const Execution& execution) {
    Job job(execution);
    check_options(options);
    const MatrixView<T> table = checked_table(distances, Diagonal::skip, job);
    const double longest = checked_magnitude(table, max_magnitude, job);
    require_symmetric(table, longest, job);
    Scaling scaling = find_axes(table, unit_near(longest), options, job);
    set_embedding(scaling, place_rows(scaling.view(), table, job));
    return scaling;
}

template <class T>
Array<double> classical_mds_transform(const ScalingView& model, DistanceMatrix<T> distances,
                                      const Execution& execution) {
    Job job(execution);
    check_model(model, distances.cols);
    return place_rows(model, checked_table(distances, Diagonal::keep, job), job);
}

#define INSTANTIATE(T)                                                                          \
    template Scaling classical_mds(DistanceMatrix<T>, const ScalingOptions&, const Execution&); \
    template Array<double> classical_mds_transform(const ScalingView&, DistanceMatrix<T>,       \
                                                   const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
