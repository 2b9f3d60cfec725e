// Clusters that stand out from their local field by more than chance allows.
//
// A significance is in Gaussian standard deviations, one-sided, and allows for the whole search:
// 2.33 means that 1% of such fields without clusters would give one as strong, anywhere.
#pragma once

#include "starfold/hdbscan.hpp"

namespace starfold {

struct SignificanceOptions {
    Index min_cluster_size = 5;
    /// The chance that a field without clusters yields any. Raising it admits weaker clusters.
    double level = 0.01;
    /// For significant_clusters: whether a peak that dwarfs all others is a cluster, or the field.
    bool allow_single_cluster = false;
};

/// The parts of an HDBSCAN fit that the tests read.
struct DensityHierarchy {
    VectorView<Merge> single_linkage_tree;
    VectorView<double> core_distances;
    Index min_samples = 0;
};

/// Borrows from `fit`, which must outlive the hierarchy.
inline DensityHierarchy hierarchy_of(const HdbscanResult& fit) {
    return {fit.single_linkage_tree, fit.core_distances, fit.min_samples};
}

/// The power of the radius by which the number of neighbours grows (Levina and Bickel 2004).
/// It turns the hierarchy's distances into densities.
template <class T>
STARFOLD_API double intrinsic_dimension(MatrixView<T> points, const SearchOptions& = {},
                                        const Execution& = {});

/// The peaks of the hierarchy, of any shape, that are significantly denser than their edges.
/// hdbscan_predict places new rows in them.
/// @throws std::invalid_argument naming the option, its value and the valid range.
STARFOLD_API HdbscanClusters significant_clusters(const DensityHierarchy&, double dimension,
                                                  const SignificanceOptions& = {},
                                                  const Execution& = {});

/// That test's significance, for the clusters of any selection from the hierarchy.
STARFOLD_API Array<double> cluster_significance(const DensityHierarchy&, double dimension,
                                                VectorView<Index> labels,
                                                VectorView<double> outer_distances,
                                                detail::CpuCheck = {});

/// The radius at which DBSCAN best recovers the significant clusters, apart from one another and
/// from the field. If there are none, it is too small to join any points that differ.
template <class T>
STARFOLD_API double automatic_eps(MatrixView<T> points, Index min_samples,
                                  const SearchOptions& = {}, const Execution& = {});

/// What the columns are in Gaia's units, so that clusters can be held to what gravity allows. Each
/// list is empty, or has for every column the size of one of its units, or 0 if it is not that.
struct Astrometry {
    std::vector<double> degrees;       ///< Of position.
    std::vector<double> mas_per_year;  ///< Of proper motion.
    std::vector<double> mas;           ///< Of parallax.
    double parallax_at_zero = 0;       ///< In mas.
};

/// Star clusters, numbered by decreasing size.
struct StarClusters {
    Membership members;  ///< The probabilities are those of belonging, and 0 in the field.
    Array<double> significance;
    Array<double> profiles;  ///< What star_clusters_predict needs, one row a cluster.
};

/// Finds groups that share a motion, and that either gather on the sky or are far colder than the
/// stars around them. The hierarchy's peaks are only seeds: each grows into a Plummer profile on
/// the sky times a Student's t in motion, against a smooth local field.
///
/// `positions` lists the columns, if any, that hold the place on the sky. The others, at least
/// one, hold motion, parallax or whatever else members share. At most 16 columns in all.
template <class T>
STARFOLD_API StarClusters star_clusters(MatrixView<T> points, VectorView<Index> positions,
                                        const DensityHierarchy&, const SignificanceOptions& = {},
                                        const Astrometry& = {}, const Execution& = {});

/// Gives each query to its likeliest cluster, if that is likelier than the field.
template <class T>
STARFOLD_API Membership star_clusters_predict(VectorView<double> profiles,
                                              VectorView<Index> positions, MatrixView<T> queries,
                                              const Execution& = {});

}  // namespace starfold
