// Every public function, with each argument spoilt in turn: it answers or refuses, and no more.
#include <algorithm>
#include <functional>

#include "expect.hpp"
#include "spoiler.hpp"
#include "starfold/starfold.hpp"

using namespace starfold;

namespace {

constexpr Index n = 24;

template <class T = double, class Cell>
std::vector<T> tabulate(Index size, const Cell& cell) {
    std::vector<T> cells(size);
    for (Index i = 0; i < size; ++i) cells[i] = cell(i);
    return cells;
}

const auto cells = tabulate(3 * n, [](Index i) { return std::sin(i * i) + 9 * (i >= 3 * n / 2); });
const auto pairs = tabulate(n * n, [](Index i) { return std::abs(cells[i / n] - cells[i % n]); });
const auto flat = tabulate(2 * n, [](Index i) { return cells[i / 2 * 3 + i % 2]; });
const auto halves = tabulate<Index>(n, [](Index i) { return 2 * i / n; });
const auto offsets = tabulate<Index>(n + 1, [](Index i) { return i * n; });
const auto columns = tabulate<Index>(n * n, [](Index i) { return i % n; });
const std::vector<double> ones(n, 1), sigmas(3 * n, 0.1), two_centers{0, 0, 0, 9, 9, 9};
const MatrixView<double> points{cells.data(), n, 3};

/// The arguments that many functions share.
struct Arguments : Spoiler {
    using Spoiler::Spoiler;

    /// Work that may be endless is cancelled, which it must heed.
    Execution run{1, {}, [this] { return is_endless; }};

    /// Rows whose values another step checks.
    MatrixView<double> fitted() { return matrix(cells, 3); }
    MatrixView<double> rows() {
        const MatrixView<double> view = fitted();
        is_broken |= std::count(view.data, view.row(view.rows), INFINITY) > 0;
        return view;
    }
    MatrixView<double> errors() { return matrix(sigmas, 3); }
    MatrixView<double> centers() { return matrix(two_centers, 3); }
    MatrixView<double> map() { return matrix(flat, 2); }
    VectorView<double> weights() { return vector(ones); }
    SearchOptions search() { return {choice(Metric{}), {}, choice(SearchMethod{})}; }
    StartOptions start() { return {choice(Seeding{}), {}, count(1)}; }
    NeighborhoodOptions neighborhood() { return {count(13), search(), choice(Disconnected{})}; }
    ScalingOptions scaling() { return {count(2), false, real(0), count(0)}; }
    SomGrid grid() { return {count(2), count(1)}; }
    Observations noisy() { return {rows(), choice(Noise::sigmas), errors(), weights()}; }
    DistanceMatrix<double> dense() {
        const auto view = matrix(pairs, n);
        return {view.data, view.rows, view.cols};
    }
    /// A bare pointer has no size to get wrong.
    template <class T>
    const T* pointer(const std::vector<T>& values) {
        const auto view = vector(values);
        return view.size == static_cast<Index>(values.size()) ? view.data : values.data();
    }
    SparseView sparse() {
        return {pointer(pairs), std::min(count(n), n), offsets.data(), pointer(columns)};
    }
    DistanceMatrix<double> links() {
        const SparseView view = sparse();
        return {view.values, view.size, count(n), view.offsets, view.columns};
    }
    ScalingView view(const Scaling& fit) {
        return {real(fit.unit), matrix(fit.axes, fit.axes.size() / 2), vector(fit.offsets)};
    }
    MixtureView view(const Mixture& fit) {
        MixtureView model = fit;
        model.type = choice(fit.type), model.dims = count(3);
        model.weights = vector(fit.weights), model.means = vector(fit.means);
        model.covariances = vector(fit.covariances);
        model.precision_factors = vector(fit.precision_factors);
        return model;
    }
};

using Call = std::function<void(Arguments&)>;

void attempt(const char* name, const Call& call, Arguments& given, int target, int way) {
    const char* fault = nullptr;
    try {
        call(given);
        if (given.is_broken) fault = "was not refused";
    } catch (const std::invalid_argument&) {
        if (target < 0) fault = "was refused";
    } catch (const OutOfMemory&) {
    } catch (const Cancelled&) {
    } catch (const std::exception&) {
        fault = "threw an exception that names no cause";
    }
    if (fault) std::cerr << name << ": argument " << target << " in way " << way << " " << fault;
    EXPECT(!fault);
}

void check(const char* name, const Call& call) {
    Arguments good(-1, 0);
    attempt(name, call, good, -1, 0);
    for (int target = 0; target < good.arguments; ++target) {
        for (int way = 0, ways = 1; way < ways; ++way) {
            Arguments given(target, way);
            attempt(name, call, given, target, way);
            ways = given.ways;
        }
    }
}

#define CHECK(...) check(#__VA_ARGS__, [&](Arguments& a) { __VA_ARGS__; })

void check_neighbors() {
    const NeighborIndex index(points);
    const Neighbors near = knn(points, 3);
    const auto edges = tabulate<Index>(2 * n - 2, [](Index i) { return (i + 1) / 2; });
    CHECK(knn(a.rows(), a.count(3), {Metric{}, a.owned(std::vector{30.0, 30.0, 30.0})}));
    CHECK(index.nearest(a.rows(), a.count(3)));
    CHECK(index.within(a.rows(), {a.real(1)}));
    CHECK(dissimilarities(a.rows(), a.rows(), Dissimilarity::canberra));
    CHECK(approximate_knn(a.rows(), a.count(3), {a.search(), a.real(0.9)}));
    CHECK(nearest(a.dense(), a.count(3), a.choice(Diagonal::skip)));
    CHECK(within(a.links(), {a.real(1)}, Diagonal::keep));
    CHECK(minimum_spanning_tree(a.rows(), {a.count(2), a.real(1), a.search()}));
    CHECK(minimum_spanning_tree(a.links()));
    CHECK(shortest_path(a.links(), {a.choice(PathMethod{}), true, false, true, a.vector(halves)}));
    CHECK(shortest_path(a.dense()));
    CHECK(local_outliers(a.fitted(), index, a.count(3), a.search()));
    CHECK(local_outliers(a.dense(), a.count(3)));
    CHECK(local_outlier_factors(a.matrix(near.distances, 3), a.matrix(near.indices, 3), a.weights(),
                                a.weights()));
    CHECK(linkage(a.rows(), {a.choice(Linkage::ward), a.search()}));
    CHECK(linkage(PairDistances<double>{a.pointer(pairs), std::min(a.count(n), n), true},
                  {a.choice(Linkage::average)}));
    CHECK(constrained_linkage(a.rows(), a.vector(edges), {a.choice(Linkage::ward)}));
    CHECK(single_linkage({a.owned(Array<Index>{0, 1, 1, 2}), a.owned(Array<double>{1, 2}), {}}));
}

void check_density() {
    const NeighborIndex index(points);
    const HdbscanResult fit = hdbscan(points);
    const HdbscanClusters& found = fit.clusters;
    const std::vector<Index> position{0};
    const auto tree = [&](Arguments& a) { return a.vector(fit.single_linkage_tree); };
    const auto density = [&](Arguments& a) {
        return DensityHierarchy{tree(a), a.vector(fit.core_distances), a.count(5)};
    };
    CHECK(dbscan(a.rows(), {a.real(1), a.count(3), a.weights(), a.search()}));
    CHECK(dbscan(a.links()));
    CHECK(dbscan_predict(index, a.vector(halves), a.rows(), a.real(1)));
    CHECK(dbscan_predict(a.dense(), a.vector(halves), a.real(1)));
    CHECK(hdbscan(a.rows(), {{a.count(5), a.choice(ClusterSelection{}), a.real(0), a.count(0)},
                             a.count(3),
                             a.real(1)}));
    CHECK(hdbscan(a.dense()));
    CHECK(hdbscan_predict(
        {a.vector(found.labels), a.weights(), a.vector(fit.core_distances),
         a.vector(found.outer_distances), a.vector(found.inner_distances), a.count(5), a.real(1)},
        index, a.rows()));
    CHECK(select_clusters(tree(a), {a.count(5)}));
    CHECK(condensed_tree(tree(a), a.count(5)));
    CHECK(cut_at_height(tree(a), a.real(1), a.count(2)));
    CHECK(cut_into(tree(a), a.count(2)));
    CHECK(centroids(a.rows(), a.vector(halves), a.weights(), a.search()));
    CHECK(medoids(a.rows(), a.vector(halves), a.weights(), a.search()));
    CHECK(intrinsic_dimension(a.rows(), a.search()));
    CHECK(automatic_eps(a.rows(), a.count(4)));
    CHECK(significant_clusters(density(a), a.real(3), {a.count(5), a.real(0.5)}));
    CHECK(cluster_significance(density(a), a.real(3), a.vector(found.labels),
                               a.vector(found.outer_distances)));
    CHECK(star_clusters(a.rows(), a.vector(position), density(a), {a.count(5), a.real(0.5)}));
    CHECK(star_clusters_predict({}, a.vector(position), a.rows()));
    const DivisiveClusters splits = divisive_clusters(points, 3);
    CHECK(divisive_linkage(a.rows(), {a.count(1)}, a.run));
    CHECK(divisive_clusters(a.rows(), a.count(3)));
    CHECK(divisive_predict(a.rows(), a.vector(splits.children), a.vector(splits.planes)));
}

void check_centers() {
    const MiniBatchModel begun = minibatch_kmeans(points, {2});
    CHECK(seed_rows(a.rows(), a.count(2), a.choice(Seeding{}), 0, a.weights()));
    CHECK(summarize_part({a.rows(), Noise::none, {}, a.weights()}));
    CHECK(nearest_centers(a.rows(), a.centers()));
    CHECK(assign(a.rows(), a.centers(), a.weights()));
    CHECK(center_distances(a.rows(), a.centers()));
    CHECK(kmeans(a.rows(), {a.count(2), a.start(), a.count(9), a.real(0), a.weights()}, a.run));
    CHECK(kmeans(points, {2, {Seeding{}, a.centers()}}));
    CHECK(minibatch_kmeans(a.rows(),
                           {a.count(2), a.start(), a.count(9), a.count(9), a.count(2), a.real(0),
                            a.count(2), a.real(0.1), a.weights()},
                           a.run));
    CHECK(minibatch_step({a.owned(begun.centers), a.owned(begun.counts), a.count(1), a.count(1)},
                         a.rows(), {2}));
    CHECK(fuzzy_cmeans(a.rows(),
                       {a.count(2), a.real(2), a.start(), a.count(9), a.real(1e-8), a.weights()},
                       a.run));
    CHECK(fuzzy_memberships(a.rows(), a.centers(), a.real(2)));
    CHECK(self_organizing_map(
        a.rows(), a.errors(),
        {a.grid(), a.count(2), a.real(1), a.real(1), false, {}, 0, a.weights()}, a.run));
    CHECK(self_organizing_map(points, {}, {{2, 1}, 2, 0, 0, false, a.centers()}));
    CHECK(winning_nodes(a.rows(), a.errors(), a.centers()));
    CHECK(som_quality(a.rows(), a.errors(), a.centers(), a.grid(), a.weights()));
    CHECK(u_matrix(a.centers(), a.grid()));
    CHECK(node_positions(a.grid()));
}

void check_mixtures() {
    const BayesianMixtureResult fit = bayesian_mixture({points}, {2});
    const Mixture model = gaussian_mixture({points}, {2}).mixture;
    const Array<double> sums = mixture_sums(model, {points}), floors(3, 1e-6);
    CHECK(gaussian_mixture(a.noisy(),
                           {a.count(2), a.choice(CovarianceType{}), false, a.real(1e-6),
                            a.real(1e-2), a.count(3), a.choice(MixtureStart{}), a.count(1)},
                           a.run));
    CHECK(bayesian_mixture({a.rows()}, {2},
                           {true, a.real(1), a.real(1), a.real(3), a.owned(fit.prior.mean),
                            a.owned(fit.prior.covariance)}));
    CHECK(expected_log_weights(
        {a.owned(fit.posterior.concentrations), a.owned(fit.posterior.remainders),
         a.owned(fit.posterior.mean_precisions), a.owned(fit.posterior.degrees_of_freedom)},
        a.count(3)));
    CHECK(mixture_labels(a.view(model), {a.rows()}));
    CHECK(mixture_probabilities(a.view(model), a.noisy()));
    CHECK(mixture_log_densities(model, a.noisy()));
    CHECK(mixture_score(model, a.noisy()));
    CHECK(deconvolve(a.view(model), a.noisy()));
    CHECK(sample_mixture(a.view(model), a.count(5), 0));
    CHECK(precisions(a.view(model)));
    CHECK(mixture_sums(a.view(model), {a.rows()}));
    CHECK(mixture_update(a.view(model), a.vector(sums), a.vector(floors)));
    CHECK(Mixture copy = model; copy.covariances = a.owned(model.covariances); factorize(copy));
}

void check_decompositions() {
    const Pca fit = pca(points, {{2}});
    const Scatter sums = scatter(points);
    const KernelPcaResult kernel = kernel_pca(points, {2, {KernelKind::rbf}});
    const auto model = [&](Arguments& a) {
        return PcaView{a.vector(fit.mean), a.vector(fit.components), a.vector(fit.variances),
                       a.real(fit.noise_variance), a.real(1)};
    };
    const auto summed = [&](Arguments& a) {
        return ScatterView{a.count(n), a.vector(sums.mean), a.vector(sums.sums)};
    };
    CHECK(pca(a.rows(),
              {{a.count(2)}, a.choice(PcaSolver::truncated), a.count(3), a.count(1), a.real(0)}));
    CHECK(pca(summed(a), {0, a.real(0.9)}));
    CHECK(merge(scatter(a.rows()), summed(a)));
    CHECK(weighted_pca(a.rows(), a.errors(), {{a.count(2)}, a.count(9), a.real(1e-3)}, a.run));
    CHECK(pca_scores(a.rows(), a.errors(), model(a)));
    CHECK(pca_rows(a.map(), model(a)));
    CHECK(pca_log_density(a.rows(), model(a)));
    CHECK(kernel_pca(a.rows(), {a.count(2),
                                {a.choice(KernelKind::polynomial), a.real(1), a.real(2), a.real(1)},
                                false,
                                a.count(9),
                                0,
                                a.real(0),
                                a.count(0),
                                a.real(1)}));
    CHECK(apply_kernel_map(kernel.forward.map, a.rows(), a.matrix(kernel.forward.weights, 2),
                           a.rows()));
    CHECK(eigsh(a.matrix(pairs, n), {{a.count(2), a.choice(Spectrum{}), a.real(0), a.count(0),
                                      a.count(0), a.weights()}}));
    CHECK(eigsh(a.sparse(), {{2}, a.real(0.1)}));
}

void check_maps() {
    const NeighborIndex index(points);
    const MapIndex mapped(points, {});
    const Neighbors near = knn(points, 9);
    const Scaling scaled = classical_mds(points);
    const IsomapResult paths = isomap(points);
    const Scaling from_pairs = classical_mds(DistanceMatrix<double>{pairs.data(), n, n});
    CHECK(classical_mds(a.rows(), a.search(), a.scaling()));
    CHECK(classical_mds(a.dense(), a.scaling()));
    CHECK(classical_mds_transform(a.view(scaled), a.fitted(), a.rows()));
    CHECK(classical_mds_transform(a.view(from_pairs), a.dense()));
    CHECK(isomap(a.rows(),
                 {a.neighborhood(), {}, a.count(9), 0, a.choice(PathMethod{}), a.scaling()}));
    CHECK(isomap(a.links(), {{}, a.real(1)}));
    CHECK(isomap_transform({a.view(paths.scaling), a.matrix(paths.geodesics, n),
                            a.vector(paths.distinct_rows), a.vector(paths.twins), a.count(5)},
                           index, a.rows()));
    CHECK(reconstruction_error(a.matrix(pairs, n), a.vector(scaled.eigenvalues)));
    CHECK(locally_linear_embedding(a.rows(), {a.count(2), a.neighborhood(), a.choice(LleMethod{}),
                                              a.real(1e-3), a.real(0), a.real(1e-6), a.count(99)}));
    CHECK(lle_transform(a.rows(),
                        LleModel<double>{a.fitted(), index, a.map(), a.count(5), a.real(1e-3)}));
    CHECK(mds(a.rows(), {a.count(2), true, a.count(5), a.real(1e-6), a.count(1)}, a.run));
    CHECK(mds(a.dense(), {2, false, 5, 0, 1, true, a.map()}));
    CHECK(mds_transform({a.map()}, a.rows(), a.rows()));
    CHECK(dissimilarity_matrix(a.rows(), a.search()));
    CHECK(trustworthiness(a.rows(), a.map(), {a.count(3), a.count(9)}));
    CHECK(trustworthiness(a.dense(), a.map()));
    CHECK(tsne(a.rows(),
               {a.count(2),
                {a.real(3), {}, a.choice(TsneMethod{}), a.real(0.5)},
                {a.real(12), a.count(2), a.real(1), a.real(9), a.count(5), a.real(0.02), a.count(9),
                 a.real(0)}},
               a.run));
    CHECK(tsne(a.links(), {2, {3}, {12, 2, 1, {}, 5}, a.map()}));
    CHECK(tsne_cost(points, a.map(),
                    {3,
                     {{},
                      a.choice(Accuracy{}),
                      0,
                      GivenNeighbors{a.matrix(near.distances, 9), a.matrix(near.indices, 9)}}}));
    CHECK(tsne_transform(a.map(), mapped, a.rows()));
    CHECK(MapIndex(a.vector(paths.twins)));
    CHECK(umap_curve(a.real(0.1), a.real(1)));
    CHECK(umap(a.rows(),
               {a.count(2),
                {},
                {a.count(5), a.real(1)},
                a.real(1),
                {a.real(1), a.real(1)},
                a.choice(UmapStart{}),
                {a.count(3), a.real(1), a.real(1), a.count(5)}},
               a.run));
    CHECK(umap(a.dense(), {2, {}, {}, 1, {}, a.map(), {3}}));
    CHECK(umap_transform({a.map(), {a.count(5), a.real(1)}, {a.real(1), a.real(1)}}, mapped,
                         a.rows()));
    CHECK(umap_gradient(a.sparse(), a.map(), {a.real(1), a.real(1)}));
}

void check_outliers_and_networks() {
    const IsolationTrees trees = grow_isolation_trees(points, {3});
    const IsolationForest forest(trees);
    const auto options = [](Arguments& a) {
        return IsolationOptions{a.count(3), a.count(9), a.count(2), a.count(2),
                                false,      0,          a.weights()};
    };
    CHECK(grow_isolation_trees(a.rows(), options(a), {}, a.run));
    CHECK(isolation_draws(a.count(n), a.count(3), options(a), a.count(0), a.run));
    CHECK(IsolationForest({a.owned(trees.origins), a.owned(trees.scales), a.owned(trees.subsamples),
                           a.owned(trees.sizes), a.owned(trees.thresholds), a.owned(trees.ranges),
                           a.owned(trees.columns), a.owned(trees.weights)})
              .scores(a.rows()));
    CHECK(forest.attributions(a.rows()));

    const Autoencoder fit = start_autoencoder(points, {}, {2, {4}});
    const TrainingSet set = training_set(points, {}, fit);
    const auto model = [&](Arguments& a) {
        Autoencoder copy = fit;
        copy.widths = a.owned(fit.widths), copy.weights = a.owned(fit.weights);
        copy.scales = a.owned(fit.scales), copy.axes = a.owned(fit.axes);
        return copy;
    };
    const auto training = [](Arguments& a) {
        return TrainingOptions{a.count(2),   a.count(8), a.real(1e-3),
                               a.real(1e-3), a.count(1), a.real(0.1)};
    };
    CHECK(wild_cells(a.fitted(), a.errors(), a.choice(ColumnScaling{})));
    CHECK(start_autoencoder(a.rows(), a.errors(), {a.count(2), {a.count(4)}, true, a.real(1)}));
    CHECK(training_set(a.rows(), a.errors(), model(a)));
    CHECK(Schedule(a.count(n), training(a), a.count(0)).next());
    CHECK(Autoencoder copy = model(a); Adam adam;
          train_autoencoder(copy, adam, {a.owned(set.targets), {}, {}}, training(a), a.run));
    CHECK(Autoencoder copy = model(a);
          standardize_components(copy, {a.owned(set.targets), {}, {}}));
    CHECK(encode(a.rows(), a.errors(), model(a)));
    CHECK(decode(a.map(), model(a)));
    CHECK(denoise(a.rows(), a.errors(), fit));
    CHECK(reconstruction_scores(a.rows(), a.errors(), fit));
    CHECK(sample_autoencoder(model(a), a.count(3), 0));
}

void check_formulas() {
    const auto formula = [](Arguments& a) {
        return Formula{a.owned(Array<Index>{0, 1, 5}), a.owned(Array<double>{2, 1, 0})};
    };
    const auto search = [](Arguments& a) {
        return FormulaSearchOptions{{FormulaOp::add, a.choice(FormulaOp::multiply)},
                                    a.count(9),
                                    a.count(9),
                                    a.real(9),
                                    a.count(1)};
    };
    const std::vector<ColumnScale> scales(3);
    CHECK(evaluate(formula(a), a.rows()));
    CHECK(to_text(formula(a), {"x", "y", "z"}, static_cast<int>(a.count(3))));
    CHECK(to_latex(formula(a), {"x", "y", "z"}));
    CHECK(symbolic_regression(a.rows(), a.weights(),
                              {search(a), a.weights(), a.choice(TargetScatter{})}, a.run));
    CHECK(find_relations(a.rows(), {search(a), a.count(1), a.real(2.5), a.errors()}, a.run));
    CHECK(relation_residuals({formula(a), a.real(1)}, a.vector(scales), a.rows()));
}

}  // namespace

int main() {
    check_neighbors();
    check_density();
    check_centers();
    check_mixtures();
    check_decompositions();
    check_maps();
    check_outliers_and_networks();
    check_formulas();
}
