#include "base/instantiate.hpp"
#include "hierarchy/bisection.hpp"
#include "starfold/divisive.hpp"

namespace starfold {

template <class T>
Array<Index> divisive_predict(MatrixView<T> queries, VectorView<Index> children,
                              VectorView<double> planes, const Execution& execution) {
    Job job(execution);
    const Index splits = children.size / 2, dims = queries.cols, stride = plane_size(dims);
    require_shape(queries);
    require_size("children", children.size, 2 * splits);
    require_size("planes", planes.size, splits * stride);
    for (Index i = 0; i < children.size; ++i) {  // They may come from a file.
        require(children[i] > i / 2 && children[i] <= 2 * splits, "split ", i / 2, " is not valid");
    }
    checked_magnitude(queries, max_magnitude, job);

    job.stage("Placing rows");
    Array<Index> labels(queries.rows);
    job.for_each(queries.rows, grain_for(4 * dims), [&](Index row) {
        Index node = 0;
        while (node < splits) {
            const double* const plane = &planes[node * stride];
            const auto parts = along_normal(queries.row(row), plane, dims, [](auto) {});
            node = children[2 * node + (simd::sum(parts) > plane[2 * dims])];
        }
        labels[row] = node - splits;
    });
    return labels;
}

#define INSTANTIATE(T)                                                                           \
    template Array<Index> divisive_predict(MatrixView<T>, VectorView<Index>, VectorView<double>, \
                                           const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
