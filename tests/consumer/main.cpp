#include <cmath>
#include <iostream>
#include <random>
#include <starfold/starfold.hpp>
#include <vector>

int main() {
    // Two groups of stars in three dimensions: rows 0 to 599, and the 400 that follow.
    const starfold::Index rows = 1000, first_group = 600;
    std::mt19937 engine(1);
    std::normal_distribution<double> scatter;
    std::vector<double> stars(3 * rows);
    for (starfold::Index i = 0; i < 3 * rows; ++i) {
        stars[i] = scatter(engine) + (i < 3 * first_group ? 0 : 30);
    }
    const starfold::MatrixView<double> points{stars.data(), rows, 3};

    starfold::HdbscanOptions options;
    options.selection.min_cluster_size = 50;
    const starfold::HdbscanResult fit = starfold::hdbscan(points, options);

    const float new_stars[] = {30, 30, 30, 0, 0, -99};
    const starfold::NeighborIndex index(points);
    const starfold::Membership placed =
        hdbscan_predict(model_of(fit), index, starfold::MatrixView<float>{new_stars, 2, 3});

    const starfold::DbscanResult flat = starfold::dbscan(points, {3.0, 5});
    const starfold::Neighbors nearest = starfold::knn(points, 1);
    const starfold::SpanningTree tree = starfold::minimum_spanning_tree(points);

    int wrong = (placed.labels[0] != 1) + (placed.labels[1] != -1) + (tree.weights.back() < 30);
    const starfold::KMeansResult means = starfold::kmeans(points, {2});
    const starfold::Array<double> nodes = starfold::self_organizing_map(points, {}, {{2, 1}});
    const starfold::Array<starfold::Index> winners =
        starfold::winning_nodes(points, {}, {nodes.data(), 2, 3});

    // Every map puts the two groups on either side of zero on its first axis.
    const starfold::Pca axes = starfold::pca(points, {{1}});
    const starfold::Array<double> maps[] = {
        starfold::pca_scores(points, {}, view_of(axes)),
        starfold::kernel_pca(points, {1, {starfold::KernelKind::rbf}}).eigenvectors,
        starfold::mds(points, {1}).positions, starfold::isomap(points).scaling.embedding,
        starfold::locally_linear_embedding(points, {1, {12}}).embedding};
    // These two keep each row beside its own group.
    for (const auto& map : {starfold::tsne(points).embedding, starfold::umap(points).embedding}) {
        const starfold::Neighbors beside =
            starfold::knn(starfold::MatrixView<double>{map.data(), rows, 2}, 1);
        for (starfold::Index row = 0; row < rows; ++row)
            wrong += (beside.indices[row] < first_group) != (row < first_group);
    }
    const double matrix[] = {2, 1, 1, 2};
    const starfold::Eigenpairs pairs =
        starfold::eigsh(starfold::MatrixView<double>{matrix, 2, 2}, {{1}});
    wrong += std::abs(pairs.values[0] - 3) > 1e-12;
    wrong += starfold::shortest_path({matrix, 2, 2}).distances[1] != 1;

    for (starfold::Index row = 0; row < rows; ++row) {
        const bool second = row >= first_group;
        wrong += (means.labels[row] != means.labels[0]) != second ||
                 (winners[row] != winners[0]) != second;
        for (const auto& map : maps) wrong += (map[map.size() / rows * row] * map[0] < 0) != second;
        wrong += fit.clusters.labels[row] != second || flat.labels[row] != second;
        wrong += (nearest.indices[row] >= first_group) != second;
    }
    std::cout << fit.clusters.persistence.size() << " clusters at level " << starfold::simd_level()
              << ", " << wrong << " wrong answers\n";
    return wrong != 0;
}
