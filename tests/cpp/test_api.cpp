// The C++ API refuses what Python's input layer would have caught first.
#include <cmath>

#include "expect.hpp"
#include "starfold/starfold.hpp"

using namespace starfold;

#define REFUSES(words, ...) EXPECT(throws<std::invalid_argument>(words, [&] { __VA_ARGS__; }))

int main() {
    const double values[] = {0, 1, 1, 0, 2, NAN};
    const MatrixView<double> square{values, 2, 2}, with_nan{values, 3, 2}, column{values, 4, 1};

    REFUSES("row 2, column 1 is nan", knn(with_nan, 1));
    REFUSES("row 2, column 1 is nan", NeighborIndex(square).nearest(with_nan, 1));
    REFUSES("queries have 1 columns", NeighborIndex(square).nearest(column, 1));
    REFUSES("number of rows", dbscan(MatrixView<double>{values, 0, 2}));
    REFUSES("number of rows", hdbscan(MatrixView<double>{values, Index{1} << 31, 2}));
    REFUSES("number of columns", knn(MatrixView<double>{values, 2, 0}, 1));
    REFUSES("n_neighbors must be from 1", knn(square, 0));
    REFUSES("threads must be at least 0", knn(square, 1, {}, {-1}));
    REFUSES("sample_weight must have 2 values", dbscan(square, {1, 1, {values, 3}}));
    REFUSES("min_cluster_size must be at least 2", hdbscan(square, {{1}}));
    REFUSES("out of range", single_linkage({{0, 7}, {1.0}, {}}));
    REFUSES("cycle", single_linkage({{0, 1, 0, 1}, {1.0, 2.0}, {}}));
    REFUSES("labels must have 2 values", hdbscan_predict({}, NeighborIndex(square), square));

    REFUSES("row 2, column 1 is nan", kmeans(with_nan, {2}));
    REFUSES("row 2, column 1 is nan", nearest_centers(with_nan, square));
    REFUSES("the rows have 1 columns", fuzzy_memberships(column, square));
    REFUSES("first centres must be 2 x 1", kmeans(column, {2, {{}, square}}));
    REFUSES("centres must have 2 values", minibatch_step({{0, 1, 2}, {1}}, square));
    REFUSES("shape of the rows", self_organizing_map(square, column));
    REFUSES("prototypes must have 100 values", u_matrix(square, {}));

    REFUSES("row 2, column 1 is nan", pca(with_nan));
    REFUSES("shape of the points", weighted_pca(square, column));
    REFUSES("the model is empty", pca_scores(square, {}, {}));
    REFUSES("mean must have 1 values", merge(scatter(square), scatter(column)));
    REFUSES("must be square", eigsh(column));
    REFUSES("eigenpairs must be from 1 to 2", eigsh(square));

    const Index offsets[] = {0, 1, 2}, columns[] = {1, 5};
    REFUSES("column out of range", dbscan(DistanceMatrix<double>{values, 2, 2, offsets, columns}));
    REFUSES("has column 5 of 2", eigsh(SparseView{values, 2, offsets, columns}));

    EXPECT(NeighborIndex(square).nearest(MatrixView<double>{values, 0, 2}, 1).indices.empty());
}
