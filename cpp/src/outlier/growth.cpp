#include "base/instantiate.hpp"
#include "base/serial_job.hpp"
#include "outlier/layout.hpp"
#include "outlier/tree.hpp"

namespace starfold {
namespace {

using namespace isolation;

/// Moves one of the arrays of each tree to the end of the forest's.
template <class T>
void append(Array<T> IsolationTrees::* array, std::vector<IsolationTrees>& trees,
            IsolationTrees& forest, Job& job) {
    std::size_t end = (forest.*array).size(), total = end;
    for (const IsolationTrees& tree : trees) total += (tree.*array).size();
    (forest.*array).resize(total);
    for (IsolationTrees& tree : trees) {
        job.checkpoint();
        const Array<T> part = std::move(tree.*array);
        std::copy(part.begin(), part.end(), (forest.*array).data() + end);
        end += part.size();
    }
}

IsolationTrees grow(const Rows& rows, const IsolationOptions& options, IsolationTrees forest,
                    Job& job) {
    const Index columns = column_count(rows), first = forest.subsamples.size();
    const Draws draws(row_count(rows), columns, options, job);
    checked_magnitude(rows, max_magnitude, job, Gaps::allowed);
    const int terms = std::min(options.split_columns, draws.tree_columns());
    require(options.trees >= first, "there are ", first, " trees already, which is over ",
            options.trees);
    require(options.trees <= max_trees, "there can be at most ", max_trees, " trees, but not ",
            options.trees);
    // A node takes 16 bytes and 8 a column, in the trees and again in their layout.
    require_memory(16.0 * (2 + terms) * options.trees * expected_nodes(draws.subsample()),
                   "the forest", "use fewer trees");
    if (first == 0) {
        forest = {};
        find_coordinates(rows, options.weights, std::max<Index>(4096, draws.subsample()),
                         forest.origins, forest.scales, job);
    } else {
        const int earlier_terms = checked_terms(forest);
        require_size("each row", columns, forest.origins.size());
        require(terms == earlier_terms, "the earlier trees combine ", earlier_terms,
                " columns in a split, so new ones cannot combine ", terms);
    }

    job.stage("Growing trees");
    std::vector<IsolationTrees> grown(options.trees - first);
    const Population population(rows, {forest.origins, forest.scales},
                                depth_limit(draws.subsample()) * terms,
                                1.0 * grown.size() * draws.subsample(), job);
    job.run(grown.size(), [&](Index i) {
        grown[i] = grow_tree(population, draws, first + i, terms, SerialJob(job));
    });
    forest.subsamples.resize(options.trees, draws.subsample());
    append(&IsolationTrees::sizes, grown, forest, job);
    append(&IsolationTrees::thresholds, grown, forest, job);
    append(&IsolationTrees::ranges, grown, forest, job);
    append(&IsolationTrees::columns, grown, forest, job);
    append(&IsolationTrees::weights, grown, forest, job);
    return forest;
}

}  // namespace

template <class T>
IsolationTrees grow_isolation_trees(MatrixView<T> points, const IsolationOptions& options,
                                    IsolationTrees earlier, const Execution& execution) {
    Job job(execution);
    require_shape(points);
    require(!std::all_of(points.data, points.row(points.rows), [](T x) { return std::isnan(x); }),
            "there are no values: column 0 and every other hold only missing cells");
    return grow(points, options, std::move(earlier), job);
}

IsolationDraws isolation_draws(Index rows, Index columns, const IsolationOptions& options,
                               Index first, const Execution& execution) {
    Job job(execution);
    const Draws draws(rows, columns, options, job);
    require(first >= 0 && first <= options.trees, "first must be from 0 to ", options.trees,
            ", but is ", first);
    const Index trees = options.trees - first, height = draws.subsample(),
                width = draws.tree_columns();
    require_memory(8.0 * trees * (height + width), "the trees' rows and columns",
                   "use fewer trees");
    IsolationDraws drawn{Array<Index>(trees * height), Array<Index>(trees * width)};
    job.run(trees, [&](Index i) {
        std::copy_n(draws.rows(first + i, SerialJob(job)).begin(), height, &drawn.rows[i * height]);
        std::copy_n(draws.columns(first + i).begin(), width, &drawn.columns[i * width]);
    });
    return drawn;
}

#define INSTANTIATE(T)                                                                   \
    template IsolationTrees grow_isolation_trees(MatrixView<T>, const IsolationOptions&, \
                                                 IsolationTrees, const Execution&);
STARFOLD_FOR_EACH_PRECISION(INSTANTIATE)

}  // namespace starfold
