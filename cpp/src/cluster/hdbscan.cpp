#include "starfold/hdbscan.hpp"

#include "base/instantiate.hpp"
#include "cluster/selection.hpp"

namespace starfold {
namespace {

template <class Input>
HdbscanResult fit(Input input, const HdbscanOptions& options, const Execution& execution) {
    check_selection(options.selection);
    HdbscanResult result;
    result.min_samples =
        options.min_samples ? options.min_samples : options.selection.min_cluster_size;
    result.alpha = options.alpha;
    {
        SpanningTree tree = minimum_spanning_tree(
            input, {result.min_samples, options.alpha, options.search}, execution);
        result.single_linkage_tree = single_linkage(tree, execution);
        result.core_distances = std::move(tree.core_distances);
    }
    Job job(execution);
    result.clusters = flat_clusters(result.single_linkage_tree, options.selection, job);
    return result;
}

}  // namespace

template <class T>
HdbscanResult hdbscan(MatrixView<T> points, const HdbscanOptions& options,
                      const Execution& execution) {
    return fit(points, options, execution);
}

template <class T>
HdbscanResult hdbscan(DistanceMatrix<T> distances, const HdbscanOptions& options,
                      const Execution& execution) {
    return fit(distances, options, execution);
}

#define INSTANTIATE(Input) \
    template HdbscanResult hdbscan(Input, const HdbscanOptions&, const Execution&);
STARFOLD_FOR_EACH_INPUT(INSTANTIATE)

}  // namespace starfold
