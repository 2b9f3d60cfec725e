"""The estimators that test_contract.py holds to the contract. A new one joins with one line."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import starfold
from starfold._input import read_matrix


def predict(model, X):
    return model.predict(X)


def transform(model, X):
    return model.transform(X)


def outlier_grades(model, X):
    """Scores in steps of 0.1, which rounding does not move."""
    return model.score_samples(X).round(1)


def rounded_predictions(model, X):
    return model.predict(X).round(1)


def scaled_difference(rows):
    """Of the first two columns, which no offset or scale of the rows changes."""
    with np.errstate(all="ignore"):
        difference = np.subtract(*read_matrix(rows).values.T[:2], dtype=float)
        return np.nan_to_num(difference / difference.std(), posinf=0, neginf=0)


def neighbor_rows(model, X):
    return model.kneighbors(X, return_distance=False)


@dataclass
class Case:
    kind: type
    #: Settings that find structure in oracles.samples.blobs.
    settings: dict
    #: The settings that are in the units of the data.
    lengths: tuple = ()
    #: Places rows: the model's predict or transform step.
    apply: Callable = predict
    #: For a map: how far rounding may move a position, as a share of the map's size.
    tolerance: float = 0
    #: For a map: the power of the data's unit that its positions are in.
    unit_power: int = 0
    #: The most rows to fit in a test that is meant to be quick.
    most_rows: int = 40_000
    #: Whether the partition is independent of the row order.
    order_free: bool = False
    #: Whether it is made for missing cells.
    takes_gaps: bool = False
    #: Settings under which a fit of many rows takes a long time.
    slow: dict = field(default_factory=dict)
    #: The shape of those rows.
    slow_shape: tuple = (600_000, 24)
    #: Settings for scikit-learn's checks, where they cannot ask for few clusters themselves.
    checked: dict = field(default_factory=dict)
    #: For a regressor: makes a target for rows that a test fits without one.
    target: Callable | None = None
    #: The scikit-learn checks that are expected to fail, with the reasons.
    expected_failures: dict = field(default_factory=dict)
    #: Tells it from an earlier case of the same estimator.
    variant: str = ""
    #: The most columns that it takes.
    most_columns: int = 50
    #: The module of an extra that it needs.
    needs: str = "numpy"

    @property
    def name(self):
        return self.kind.__name__

    @property
    def id(self):
        return f"{self.name}-{self.variant}" if self.variant else self.name

    def skip_if_missing(self):
        pytest.importorskip(self.needs)

    def make(self, scale=1, **overrides):
        lengths = {name: self.settings[name] * scale for name in self.lengths}
        return self.kind(**self.settings | lengths | overrides)

    def assert_same(self, found, expected, scale=1):
        """Labels must be equal, and positions equal to rounding."""
        if not self.tolerance:
            return assert_array_equal(found, expected)
        reach = self.tolerance * abs(expected).max()
        assert_allclose(found.astype(float) / scale**self.unit_power, expected, rtol=0, atol=reach)


SEEDED = {"random_state": 0}
MIXTURE = {"n_components": 4} | SEEDED
LONG_CLIMB = {"init_params": "random", "tol": 0, "max_iter": 5000}
LINEAR = {
    "apply": transform,
    "tolerance": 1e-6,
    "unit_power": 1,
    "slow": {"n_components": None},
    "slow_shape": (4000, 4000),
}
SMALL_NETWORK = {"hidden_layer_sizes": (16,), "max_iter": 3}
NEURAL = {
    "apply": transform,
    "tolerance": 1e-6,
    "takes_gaps": True,
    "slow": {"max_iter": 1000, "tol": 0},
    "slow_shape": (50_000, 24),
    "checked": SMALL_NETWORK,
}
SIGNIFICANT = {"min_cluster_size": 15, "cluster_selection_method": "significance"}
SHALLOW_NETWORK = {"channels": (2,), "max_iter": 1, "batch_size": 512}
SHUFFLED_WEIGHTS = {
    "check_sample_weight_equivalence_on_dense_data": "It shuffles the rows, which moves the start."
}

CASES = [
    Case(starfold.NearestNeighbors, {"n_neighbors": 4}, apply=neighbor_rows),
    Case(starfold.DBSCAN, {"eps": 0.6, "min_samples": 6}, lengths=("eps",), order_free=True),
    Case(starfold.HDBSCAN, {"min_cluster_size": 15}, order_free=True),
    Case(
        starfold.HDBSCAN,
        SIGNIFICANT,
        order_free=True,
        variant="significance",
        checked=SIGNIFICANT | {"min_cluster_size": 5},
    ),
    Case(
        starfold.HDBSCAN,
        SIGNIFICANT | {"position_columns": [0]},
        order_free=True,
        variant="stars",
        most_rows=6000,
        most_columns=16,
        slow_shape=(600_000, 16),
        checked=SIGNIFICANT | {"min_cluster_size": 5, "position_columns": []},
    ),
    Case(
        starfold.KMeans,
        {"n_clusters": 5} | SEEDED,
        slow={"n_clusters": 5000, "init": "random"},
        expected_failures=SHUFFLED_WEIGHTS,
    ),
    Case(
        starfold.MiniBatchKMeans,
        {"n_clusters": 5} | SEEDED,
        slow={"n_clusters": 500, "max_no_improvement": None},
        expected_failures=SHUFFLED_WEIGHTS,
    ),
    Case(
        starfold.FuzzyCMeans,
        {"n_clusters": 5} | SEEDED,
        slow={"n_clusters": 500, "init": "random"},
        expected_failures=SHUFFLED_WEIGHTS,
    ),
    Case(
        starfold.SelfOrganizingMap,
        {"shape": (4, 3)},
        takes_gaps=True,
        slow={"shape": (80, 80)},
        checked={"shape": (3, 1)},
    ),
    Case(starfold.GaussianMixture, MIXTURE, slow=LONG_CLIMB),
    Case(starfold.BayesianGaussianMixture, MIXTURE, slow=LONG_CLIMB),
    Case(starfold.ExtremeDeconvolution, MIXTURE, takes_gaps=True, slow=LONG_CLIMB),
    Case(starfold.AgglomerativeClustering, {"n_clusters": 5}),
    Case(starfold.DivisiveClustering, {"n_clusters": 5} | SEEDED, slow={"n_clusters": 500_000}),
    Case(
        starfold.ColumnScaler,
        {"clip": 4},
        apply=transform,
        tolerance=1e-6,
        takes_gaps=True,
        slow_shape=(200_000, 100),
    ),
    Case(
        starfold.IsolationForest,
        {"n_estimators": 30} | SEEDED,
        apply=outlier_grades,
        takes_gaps=True,
        slow={"n_estimators": 3000, "oblique": 8},
        checked={"n_estimators": 30},
        expected_failures=SHUFFLED_WEIGHTS,
    ),
    Case(
        starfold.LocalOutlierFactor,
        {"novelty": True},
        apply=outlier_grades,
        most_rows=10_000,
        checked={"n_neighbors": 9},
    ),
    Case(
        starfold.OutlierDetector,
        {"contamination": 0.1, "method_params": {"n_estimators": 20}} | SEEDED,
        takes_gaps=True,
        slow={"method": "lof", "method_params": None},
        slow_shape=(200_000, 24),
    ),
    Case(starfold.Autoencoder, SMALL_NETWORK | SEEDED, **NEURAL),
    Case(starfold.VariationalAutoencoder, SMALL_NETWORK | SEEDED, **NEURAL),
    Case(
        starfold.ConvolutionalAutoencoder,
        SHALLOW_NETWORK | SEEDED,
        **NEURAL | {"checked": SHALLOW_NETWORK},
        most_rows=600,
        needs="torch",
    ),
    Case(
        starfold.SymbolicRegressor,
        {"max_evaluations": 600} | SEEDED,
        apply=rounded_predictions,
        target=scaled_difference,
        most_rows=3000,
        slow={"max_evaluations": 10**8, "early_stopping": False},
        slow_shape=(1000, 4),
        checked={"max_evaluations": 200},
        expected_failures=SHUFFLED_WEIGHTS,
    ),
    Case(
        starfold.ImplicitRegressor,
        {"max_evaluations": 50} | SEEDED,
        slow={"max_evaluations": 10**7, "early_stopping": False},
        slow_shape=(2000, 6),
        checked={"max_evaluations": 20},
    ),
    Case(starfold.PCA, {"n_components": 2}, takes_gaps=True, **LINEAR),
    Case(starfold.IncrementalPCA, {"n_components": 2}, **LINEAR),
    Case(
        starfold.MDS,
        {"max_iter": 20},
        apply=transform,
        tolerance=1e-5,
        unit_power=1,
        most_rows=1200,
        slow={"init": "random", "max_iter": 10_000, "eps": 0},
        slow_shape=(4000, 24),
    ),
    Case(
        starfold.KernelPCA,
        {"n_components": 3, "kernel": "rbf"},
        apply=transform,
        tolerance=1e-7,
        most_rows=4200,
        slow={"n_landmarks": 2000},
        slow_shape=(600_000, 8),
    ),
    Case(
        starfold.Isomap,
        {"n_neighbors": 10},
        apply=transform,
        tolerance=1e-7,
        unit_power=1,
        most_rows=1500,
        slow={"n_landmarks": 100},
    ),
    Case(
        starfold.ClassicalMDS,
        {},
        apply=transform,
        tolerance=1e-5,
        unit_power=1,
        slow={"metric": "manhattan"},
        slow_shape=(8000, 600),
    ),
    Case(
        starfold.LocallyLinearEmbedding,
        {"n_neighbors": 15, "n_components": 1} | SEEDED,
        apply=transform,
        tolerance=1e-5,
        most_rows=3000,
    ),
    Case(
        starfold.TSNE,
        {"perplexity": 10, "max_iter": 150} | SEEDED,
        apply=transform,
        tolerance=1e-5,
        most_rows=10_000,
        slow={"max_iter": 100_000, "tol": 0},
        slow_shape=(20_000, 3),
        checked={"perplexity": 2, "max_iter": 150},
    ),
    Case(
        starfold.UMAP,
        {"n_epochs": 20} | SEEDED,
        apply=transform,
        tolerance=1e-6,
        most_rows=6000,
        slow={"n_epochs": 100_000},
        slow_shape=(20_000, 3),
        checked={"n_epochs": 20},
    ),
]
