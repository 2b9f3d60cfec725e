#include "base/instantiate.hpp"
#include "linalg/symmetry.hpp"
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

}  // namespace

template <class T>
Scaling classical_mds(DistanceMatrix<T> distances, const ScalingOptions& options,
                      const Execution& execution) {
    Job job(execution);
    check_options(options);
    const MatrixView<T> table = checked_table(distances, Diagonal::skip, job);
    checked_symmetric(table, "precomputed distances", job);
    return scale_table(table, options, job);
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
