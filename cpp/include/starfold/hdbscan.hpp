#pragma once

#include "starfold/hierarchy.hpp"
#include "starfold/neighbors.hpp"

namespace starfold {

enum class ClusterSelection {
    excess_of_mass,  ///< The clusters that last longest.
    leaf,            ///< The finest clusters.
};

/// How flat clusters are taken from the hierarchy. These can change without a new search.
struct SelectionOptions {
    Index min_cluster_size = 5;  ///< Smaller groups are points leaving a cluster, not new clusters.
    ClusterSelection method = ClusterSelection::excess_of_mass;
    double epsilon = 0;          ///< Splits at a smaller distance are undone.
    Index max_cluster_size = 0;  ///< Excess of mass passes over larger clusters; 0 is no limit.
    bool allow_single_cluster = false;
};

struct HdbscanOptions {
    SelectionOptions selection = {};
    /// Points, itself included, within a point's core distance; 0 means min_cluster_size.
    /// Raising it makes more points noise.
    Index min_samples = 0;
    double alpha = 1;  ///< See SpanningTreeOptions.
    SearchOptions search = {};
};

/// Flat clusters, numbered by decreasing size.
struct HdbscanClusters {
    Array<Index> labels;           ///< -1 is noise.
    Array<double> probabilities;   ///< A row's density over its cluster's peak; 0 for noise.
    Array<double> outlier_scores;  ///< GLOSH, from 0 to 1; higher is stranger.
    Array<double> persistence;     ///< One a cluster, from 0 to 1.
    /// One a cluster: the largest mutual reachability at which a point is a member.
    Array<double> outer_distances;
    /// One a cluster: the mutual reachability at which the probability reaches 1.
    Array<double> inner_distances;
};

struct HdbscanResult {
    HdbscanClusters clusters;
    Array<Merge> single_linkage_tree;
    Array<double> core_distances;
    Index min_samples = 0;
    double alpha = 1;
};

/// Hierarchical density clusters (Campello, Moulavi and Sander 2013). Edges of equal weight merge
/// in one step, so the partition does not depend on the row order.
/// @throws std::invalid_argument naming the option, its value and the valid range.
template <class T>
STARFOLD_API HdbscanResult hdbscan(MatrixView<T> points, const HdbscanOptions& = {},
                                   const Execution& = {});
template <class T>
STARFOLD_API HdbscanResult hdbscan(DistanceMatrix<T> distances, const HdbscanOptions& = {},
                                   const Execution& = {});

/// Cuts a fitted hierarchy again. Equals a new fit with the same min_samples.
STARFOLD_API HdbscanClusters select_clusters(VectorView<Merge> single_linkage_tree,
                                             const SelectionOptions&, const Execution& = {});

/// `child` leaves cluster `parent` at density `lambda`, the reciprocal of the distance.
/// With n rows, nodes below n are the rows, n is the root, and parents precede their children.
struct CondensedEdge {
    Index parent;
    Index child;
    double lambda;
    Index size;
};

/// The hierarchy reduced to its clusters: one edge a row, then one a cluster but the root.
STARFOLD_API Array<CondensedEdge> condensed_tree(VectorView<Merge> single_linkage_tree,
                                                 Index min_cluster_size, const Execution& = {});

/// The parts of a fit that place new points.
struct HdbscanModel {
    VectorView<Index> labels;
    VectorView<double> probabilities, core_distances, outer_distances, inner_distances;
    Index min_samples = 0;
    double alpha = 1;
};

/// Borrows from `fit`, which must outlive the model.
inline HdbscanModel model_of(const HdbscanResult& fit) {
    const HdbscanClusters& flat = fit.clusters;
    return {flat.labels,          flat.probabilities, fit.core_distances, flat.outer_distances,
            flat.inner_distances, fit.min_samples,    fit.alpha};
}

struct Membership {
    Array<Index> labels;
    Array<double> probabilities;
};

/// Joins each query to the fitted point, among its min_samples nearest, of least mutual
/// reachability. It shares that point's cluster if the edge is light enough to lie inside it.
/// `points` holds the fitted points. They get their fitted labels and probabilities.
template <class T>
STARFOLD_API Membership hdbscan_predict(const HdbscanModel&, const NeighborIndex& points,
                                        MatrixView<T> queries, const Execution& = {});
template <class T>
STARFOLD_API Membership hdbscan_predict(const HdbscanModel&, DistanceMatrix<T> distances,
                                        const Execution& = {});

}  // namespace starfold
