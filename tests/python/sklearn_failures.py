"""The tests of scikit-learn 1.9.1 that fail with starfold's classes, and why.

A failure is described as "Error: message; at: the test's line; for: its arguments". Each listed
test must fail in some case, and every failure must match its row's pattern or one in `REFUSED`.
docs/migration.md gives the deliberate differences to users.
"""

VERSION = "1.9.1"

#: What is refused by name, in whichever test.
REFUSED = [
    "sparse feature matrices are not supported",
    "metric='(dice|rogerstanimoto|russellrao|sokalsneath|yule|pyfunc)' is not supported",
    r"metric=<sklearn\.metrics\._dist_metrics\.\w+ object .* is not supported",
]

#: The reason, the pattern, and the tests as "module:name".
FAILURES = [
    (
        "It reads a private attribute",
        "has no attribute '_[a-z]",
        """k_means:kmeans_init_auto_with_initial_centroids k_means:minibatch_kmeans_init_size
        k_means:n_init_auto k_means:sample_weight_init k_means:sample_weight_zero
        hdbscan:labelling_distinct
        gaussian_mixture:gaussian_mixture_precisions_init
        bayesian_mixture:compare_covar_type pca:pca_svd_solver_auto neighbors:auto_algorithm
        lof:lof lof:lof_precomputed iforest:max_samples_consistency""",
    ),
    (
        "It watches the calls of a private function",
        r"mock\.call_",
        """gaussian_mixture:gaussian_mixture_all_init_does_not_estimate_gaussian_parameters
        mds:normalized_stress_auto""",
    ),
    (
        "It reads the log, where verbose shows a progress bar",
        r"captured\.out|in out|did not make any progress|float\(error\)",
        """k_means:kmeans_verbose k_means:minibatch_declared_convergence t_sne:verbose
        t_sne:n_iter_without_progress t_sne:accessible_kl_divergence""",
    ),
    ("It reads an error's words", "inner_msg", "lof:novelty_errors"),
    (
        "Fitted attributes are float64",
        r"\.dtype ==|effective_type",
        """k_means:float_precision gaussian_mixture:gaussian_mixture_fit_predict
        gaussian_mixture:gaussian_mixture_fit gaussian_mixture:score
        gaussian_mixture:fitted_precision_covariance_concistency
        gaussian_mixture:means_for_all_inits gaussian_mixture:gaussian_mixture_precisions_init_diag
        isomap:isomap_fitted_attributes_dtype t_sne:64bit lof:lof_input_dtype_preservation""",
    ),
    (
        "It works here, so there is no error",
        "DID NOT RAISE",
        """hdbscan:hdbscan_algorithms hdbscan:hdbscan_cosine_metric_invalid_algorithm
        hdbscan:hdbscan_sparse_distances_disconnected_graph
        hierarchical:dist_threshold_invalid_parameters pca:pca_validation
        pca:n_components_mle_error incremental_pca:incremental_pca_validation
        incremental_pca:incremental_pca_set_params kernel_pca:precomputed_kernel_not_psd
        t_sne:high_perplexity_precomputed_sparse_distances t_sne:tsne_with_mahalanobis_distance
        neighbors:precomputed_sparse_invalid neighbors:radius_neighbors_sort_results
        neighbors:neighbors_metrics""",
    ),
    (
        "There is nothing to warn of: the result is right, and no default is to change",
        "DID NOT WARN",
        """k_means:minibatch_kmeans_warning_init_size k_means:warning_elkan_1_cluster
        dbscan:dbscan_metric_params hdbscan:hdbscan_default_copy_warning
        mds:future_warning_init_and_metric lof:lof_duplicate_samples""",
    ),
    (
        "It is refused with ValueError, not RuntimeError or TypeError",
        "ValueError: .*(could bridge them|needs all the distances)",
        """isomap:multiple_connected_components_metric_precomputed
        t_sne:exact_no_precomputed_sparse""",
    ),
    (
        "Rows with NaN or infinity are refused, as by every method that is not made for gaps",
        "X has missing",
        "hdbscan:outlier_data hdbscan:dbscan_clustering_outlier_data",
    ),
    (
        "The input has no meaningful answer, and is refused",
        "must be symmetric|has no density|ill-defined|has latitude|VI to be positive definite",
        """kernel_pca:kernel_pca_precomputed_non_symmetric pca:pca_zero_noise_variance_edge_cases
        hdbscan:hdbscan_algorithms neighbors:kneighbors_brute_backend
        neighbors:radius_neighbors_brute_backend
        gaussian_mixture:gaussian_mixture_setting_best_params""",
    ),
    (
        "A p below 1 gives no norm",
        "needs p of at least 1",
        "neighbors:nearest_neighbours_works_with_p_less_than_1",
    ),
    (
        "A function works under any algorithm, and this one is no metric",
        "takes 1 positional argument",
        "hdbscan:hdbscan_tree_invalid_metric",
    ),
    ("fit takes rows, not a model", "not 'NearestNeighbors'", "neighbors:unsupervised_inputs"),
    (
        "A seed gives other draws, so the components come in another order than KMeans's",
        "n_iter_ ==",
        "gaussian_mixture:gaussian_mixture_precisions_init_diag",
    ),
    (
        "Equally distant neighbours come in row order",
        r"assert_allclose\(ind",
        "neighbors:k_and_radius_neighbors_duplicates",
    ),
    (
        "Clusters are numbered by their first rows",
        "array_equiv",
        "hierarchical:agglomerative_clustering_with_distance_threshold",
    ),
    ("The tree is always whole", "n_nodes ==", "hierarchical:compute_full_tree"),
    ("Lanczos can find all the components", "n_components_ ==", "pca:n_components_none"),
    ("whiten leaves the density in the data's units", "ll1 > ll2", "pca:pca_score"),
    (
        "The default gamma follows the scale of the data",
        "gamma_ ==",
        "kernel_pca:kernel_pca_inverse_correct_gamma",
    ),
    (
        "The classical start is exact here, so the stresses compared are only rounding",
        "stress_Z",
        "mds:returned_stress",
    ),
    ("n_iter_ counts the steps", "n_iter_ ==", "t_sne:max_iter_used"),
    (
        "The trees are not scikit-learn's",
        "no attribute 'estimators_'",
        "iforest:recalculate_max_depth iforest:iforest_warm_start",
    ),
]
