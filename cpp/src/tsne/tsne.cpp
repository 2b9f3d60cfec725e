#include "starfold/tsne.hpp"

#include "tsne/affinities.hpp"
#include "tsne/descent.hpp"
#include "tsne/start.hpp"

namespace starfold {
namespace {

using namespace sne;

bool is_sparse(const MapInput& input) {
    const auto* const floats = std::get_if<DistanceMatrix<float>>(&input);
    const auto* const doubles = std::get_if<DistanceMatrix<double>>(&input);
    return (floats && floats->offsets) || (doubles && doubles->offsets);
}

/// The points, or each object's distances to the others as its coordinates.
Rows as_coordinates(const MapInput& input) {
    if (const auto* d = std::get_if<DistanceMatrix<float>>(&input))
        return MatrixView<float>{d->values, d->rows, d->cols};
    if (const auto* d = std::get_if<DistanceMatrix<double>>(&input))
        return MatrixView<double>{d->values, d->rows, d->cols};
    return *points_of(input);
}

void require_within(const char* name, double value, double low, double high) {
    require(value >= low && value <= high, name, " must be from ", low, " to ", high, ", but is ",
            value);
}

void check(const TsneSchedule& schedule) {
    constexpr double largest = 1e9;  // Products of these must stay within float32.
    require_within("early_exaggeration", schedule.early_exaggeration, 1, largest);
    require_within("exaggeration", schedule.exaggeration, 1 / largest, largest);
    require_within("learning_rate", schedule.learning_rate.value_or(1), 1 / largest, largest);
    require_at_least("early_exaggeration_iter", schedule.early_steps, 0);
    require_at_least("max_iter", schedule.max_steps, 1);
    require_at_least("tol", schedule.tolerance, 0);
    require_at_least("n_iter_without_progress", schedule.patience, -1);
    require_at_least("min_grad_norm", schedule.min_gradient_norm, 0);
}

void check(const TsneCostOptions& options, const MapInput& input, Index dims) {
    const Index rows = rows_in(input);
    const bool exact = options.method == TsneMethod::exact;
    require(rows >= 2, "t-SNE needs at least 2 rows, but n_samples = ", rows);
    require_positive("perplexity", options.perplexity);
    require(options.perplexity < rows, "perplexity must be less than n_samples, ", rows,
            ", but is ", options.perplexity);
    require_within("angle", options.angle, 0, 1);
    require_at_least("n_components", dims, 1);
    require(dims <= 3 || exact, "n_components above 3 needs method='exact', but is ", dims);
    require(!exact || !is_sparse(input), "method='exact' needs all the distances, not sparse ones");
    require_memory(32.0 * rows * dims, "the map", "ask for fewer components");
    if (exact) require_memory(32.0 * rows * rows, "exact t-SNE", "use method='auto'");
}

MapNeighbors find_neighbors(const MapInput& input, const TsneCostOptions& options, Job& job) {
    MapSearchOptions search = options.search;
    if (options.method != TsneMethod::exact) {
        return find_map_neighbors(input, std::max(3 * options.perplexity, 1.0), search, job);
    }
    search.accuracy = Accuracy::exact;
    return find_map_neighbors(input, rows_in(input), search, job);
}

/// Consumes the lists.
Objective objective_of(NearLists& lists, const TsneCostOptions& options, Job& job) {
    const SymmetricGraph graph = affinities(std::move(lists), options.perplexity, job);
    return {Springs(graph, job), Repulsion(options.method, options.angle)};
}

Array<double> by_row(const Layout& layout, const DistinctRows& distinct, Job& job) {
    Array<double> values(layout.size * layout.dims);
    job.for_each(layout.size, light_grain,
                 [&](Index i) { std::copy_n(layout[i], layout.dims, &values[i * layout.dims]); });
    return distinct.spread(std::move(values), layout.dims, job);
}

}  // namespace

TsneResult tsne(const MapInput& input, const TsneOptions& options, const Execution& execution) {
    Job job(execution);
    const Index dims = options.n_components;
    check(options.cost, input, dims);
    check(options.schedule);
    const auto* const given = std::get_if<MatrixView<double>>(&options.start);
    const bool by_pca = !given && std::get<TsneStart>(options.start) == TsneStart::pca;
    if (given) check_positions("init", *given, rows_in(input), dims);
    require(!by_pca || !is_sparse(input), "init='pca' cannot use sparse distances; use 'random'");

    if (by_pca && !points_of(input)) {
        const auto is_finite = [](auto view) {
            return std::all_of(view.data, view.row(view.rows),
                               [](double x) { return x < infinity; });
        };
        require(std::visit(is_finite, as_coordinates(input)),
                "init='pca' needs finite distances; use init='random'");
    }

    MapNeighbors found = find_neighbors(input, options.cost, job);
    const DistinctRows& distinct = found.distinct;
    const Random random(options.seed);
    Layout positions = given    ? within_reach(given_layout(*given, distinct), job)
                       : by_pca ? pca_layout(as_coordinates(input), distinct, dims,
                                             options.cost.search.search, random, execution)
                                : random_layout(distinct.size(), dims, random, job);
    // Where each row attracts much of the rest, full exaggeration would press the map into a line.
    TsneSchedule schedule = options.schedule;
    const double most =
        std::max({1.0, schedule.exaggeration, distinct.size() / (2 * options.cost.perplexity)});
    schedule.early_exaggeration = std::min(schedule.early_exaggeration, most);
    TsneResult result = descend(objective_of(found.lists, options.cost, job), positions, schedule,
                                random.stream(1), job);
    result.embedding = by_row(positions, distinct, job);
    result.twins = found.twins();
    return result;
}

TsneCost tsne_cost(const MapInput& input, MatrixView<double> positions,
                   const TsneCostOptions& options, const Execution& execution) {
    Job job(execution);
    check(options, input, positions.cols);
    check_positions("positions", positions, rows_in(input), positions.cols);
    MapNeighbors found = find_neighbors(input, options, job);
    Objective objective = objective_of(found.lists, options, job);
    const Layout layout = given_layout(positions, found.distinct);
    Layout gradient(layout.size, layout.dims);
    objective.gradient(layout, Box(layout, job), 1, gradient, job);

    TsneCost cost{
        {0}, {}, {}, objective.kl_divergence(layout, job), by_row(gradient, found.distinct, job)};
    for (Index i = 0; i < layout.size; ++i) {
        objective.springs.for_affinities(i, [&](Id j, double affinity) {
            cost.columns.push_back(j);
            cost.affinities.push_back(affinity);
        });
        cost.offsets.push_back(cost.columns.size());
        job.checkpoint();
    }
    return cost;
}

}  // namespace starfold
