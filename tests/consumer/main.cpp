// Fits every family, and places new rows with it.
#include "field.hpp"

using namespace starfold;

void density_clusters(Field& f) {
    const HdbscanResult fit = hdbscan(f.points, {{50}});
    f.expect_labels("hdbscan", fit.clusters.labels,
                    hdbscan_predict(model_of(fit), f.index, f.queries).labels);
    const HdbscanClusters peaks = significant_clusters(hierarchy_of(fit), 3, {50});
    f.expect("significant_clusters", peaks.persistence.size() == 2);

    Table clump = Table::Random(1100, 4);  // In a uniform field: two positions, then two motions.
    clump.topRows(100) *= 0.05;
    const std::vector<Index> sky{0, 1};
    const StarClusters stars =
        star_clusters(view(clump), sky, hierarchy_of(hdbscan(view(clump), {{10}})), {10});
    const Table two_stars{{0, 0, 0, 0}, {0, 0, 0.9, 0.9}};
    f.expect("star_clusters", star_clusters_predict(stars.profiles, sky, view(two_stars)).labels ==
                                  Array<Index>{0, -1});

    const DbscanResult flat = dbscan(f.points, {5.0, 5});  // Every star is a core point.
    f.expect_labels("dbscan", flat.labels, dbscan_predict(f.index, flat.labels, f.queries, 5.0));
}

void centers_and_mixtures(Field& f) {
    const auto expect_centers = [&](const char* method, const Array<double>& centers) {
        f.expect_labels(method, nearest_centers(f.points, view(centers, 2)),
                        nearest_centers(f.queries, view(centers, 2)));
    };
    expect_centers("kmeans", kmeans(f.points, {2}).centers);
    expect_centers("minibatch_kmeans", minibatch_kmeans(f.points, {2}).centers);
    expect_centers("fuzzy_cmeans", fuzzy_cmeans(f.points, {2}).centers);

    const Array<double> nodes = self_organizing_map(f.points, f.no_errors, {{2, 1}});
    f.expect_labels("self_organizing_map", winning_nodes(f.points, f.no_errors, view(nodes, 2)),
                    winning_nodes(f.queries, f.no_errors, view(nodes, 2)));

    const auto expect_mixture = [&](const char* method, const Mixture& mixture) {
        f.expect_labels(method, mixture_labels(mixture, {f.points}),
                        mixture_labels(mixture, {f.queries}));
    };
    const Table sigmas = Table::Constant(f.rows, 3, 0.5);
    expect_mixture("gaussian_mixture", gaussian_mixture({f.points}, {2}).mixture);
    expect_mixture("bayesian_mixture", bayesian_mixture({f.points}, {2}).mixture);
    expect_mixture("deconvolution",
                   gaussian_mixture({f.points, Noise::sigmas, view(sigmas)}, {2}).mixture);
}

void hierarchies(Field& f) {
    const DivisiveClusters halves = divisive_clusters(f.points, 2);
    f.expect_labels("divisive_clusters", halves.labels,
                    divisive_predict(f.queries, halves.children, halves.planes));

    const Array<Index> labels = cut_into(linkage(f.points, {Linkage::ward}), 2);
    Array<Index> placed = f.index.nearest(f.queries, 1).indices;
    for (Index& nearest : placed) nearest = labels[nearest];
    f.expect_labels("linkage", labels, placed);
}

void components(Field& f) {
    const Pca axes = pca(f.points, {{1}});
    f.expect_map("pca", pca_scores(f.points, f.no_errors, view_of(axes)),
                 pca_scores(f.queries, f.no_errors, view_of(axes)));

    const FittedKernelMap kernel = kernel_pca(f.points, {1, {KernelKind::rbf, 0.01}}).forward;
    const auto project = [&](MatrixView<double> rows) {
        return apply_kernel_map(kernel.map, f.points, view(kernel.weights, f.rows), rows);
    };
    f.expect_map("kernel_pca", project(f.points), project(f.queries));

    const TrainingOptions briefly{5};
    Autoencoder network = start_autoencoder(f.points, f.no_errors, {1, {8}}, briefly);
    Adam adam;
    train_autoencoder(network, adam, training_set(f.points, f.no_errors, network), briefly);
    f.expect_map("autoencoder", encode(f.points, f.no_errors, network),
                 encode(f.queries, f.no_errors, network));
}

void maps(Field& f) {
    const Scaling flat = classical_mds(f.points);
    f.expect_map("classical_mds", flat.embedding,
                 classical_mds_transform(flat.view(), f.points, f.queries));
    const Array<double> scaled = mds(f.points).positions;
    f.expect_map("mds", scaled, mds_transform({view(scaled, f.rows)}, f.points, f.queries));
    f.expect("trustworthiness", trustworthiness(f.points, view(scaled, f.rows)) > 0.8);

    const IsomapResult unrolled = isomap(f.points);
    f.expect_map("isomap", unrolled.scaling.embedding,
                 isomap_transform(unrolled.view({}), f.index, f.queries));
    const Array<double> local = locally_linear_embedding(f.points, {2, {12}}).embedding;
    f.expect_map(
        "locally_linear_embedding", local,
        lle_transform(f.queries, LleModel<double>{f.points, f.index, view(local, f.rows)}));

    const MapIndex mapped(f.points, {});
    const Array<double> sne = tsne(f.points).embedding, fuzzy = umap(f.points).embedding;
    f.expect_map("tsne", sne, tsne_transform(view(sne, f.rows), mapped, f.queries));
    f.expect_map("umap", fuzzy, umap_transform({view(fuzzy, f.rows)}, mapped, f.queries));
}

void outliers(Field& f) {
    const float cells[] = {0, 0, 0, 30, -9, 15};
    const MatrixView<float> usual_and_odd{cells, 2, 3};
    const Array<double> scores =
        IsolationForest(grow_isolation_trees(f.points)).scores(usual_and_odd);
    f.expect("IsolationForest", scores[1] < scores[0] - 0.1);

    const LocalOutliers fit = local_outliers(f.points, f.index, 10);
    const Neighbors near = f.index.nearest(usual_and_odd, 10);
    const Array<double> factors = local_outlier_factors(
        view(near.distances, 2), view(near.indices, 2), fit.radii, fit.reaches);
    f.expect("local_outliers", factors[0] < 2 && factors[1] > 5);
}

void formulas(Field& f) {
    const Eigen::ArrayXd products = f.stars.col(0) * f.stars.col(1);
    const FormulaFront front = symbolic_regression(f.points, {products.data(), f.rows});
    const double first = evaluate(front.formulas[front.best], f.queries)[0];
    f.expect("symbolic_regression", std::abs(first - f.new_stars.row(0).head(2).prod()) < 1e-6);

    const Eigen::ArrayXd angles = Eigen::ArrayXd::LinSpaced(100, 0, 99);
    Table circle(100, 2);
    circle << 2 * angles.cos(), 2 * angles.sin();
    const ImplicitResult found = find_relations(view(circle));
    const Relation& law = found.relations.at(0);
    f.expect("find_relations", to_text(law.formula, {"x", "y"}) == "x**2 + y**2 - 4");
    f.expect("relation_residuals",
             std::abs(relation_residuals(law, found.scales, view(circle))[0]) < 1);
}

void building_blocks(Field& f) {
    const double cells[] = {1, 3, 5, 7, 9};
    const MatrixView<double> column{cells, 5, 1};
    const ColumnScales found = column_scales(column);
    f.expect("scale_columns", scale_columns(column, found.centers, found.scales)[4] == 1);
    f.expect("approximate_knn",
             approximate_knn(f.points, 5).neighbors.indices[0] == knn(f.points, 5).indices[0]);
    f.expect("minimum_spanning_tree", minimum_spanning_tree(f.points).weights.back() > 30);
    const double matrix[] = {2, 1, 1, 2};
    f.expect("eigsh",
             std::abs(eigsh(MatrixView<double>{matrix, 2, 2}, {{1}}).values[0] - 3) < 1e-12);
    f.expect("shortest_path", shortest_path({matrix, 2, 2}).distances[1] == 1);
}

int main() try {
    Field field;
    for (const auto family : {density_clusters, centers_and_mixtures, hierarchies, components, maps,
                              outliers, formulas, building_blocks})
        family(field);
    std::cout << field.failures << " wrong answers at level " << simd_level() << '\n';
    return field.failures != 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
