"""The estimators that test_contract.py holds to the contract. A new one joins with one line."""

from collections.abc import Callable
from dataclasses import dataclass, field

from starfold import DBSCAN, HDBSCAN, NearestNeighbors


def predict(model, X):
    return model.predict(X)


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
    #: Whether the partition is independent of the row order.
    order_free: bool = False
    #: Whether it is made for missing cells.
    takes_gaps: bool = False
    #: Settings under which a fit of many rows takes a long time.
    slow: dict = field(default_factory=dict)
    #: The scikit-learn checks that are expected to fail, with the reasons.
    expected_failures: dict = field(default_factory=dict)

    @property
    def name(self):
        return self.kind.__name__

    def make(self, scale=1, **overrides):
        lengths = {name: self.settings[name] * scale for name in self.lengths}
        return self.kind(**self.settings | lengths | overrides)


CASES = [
    Case(NearestNeighbors, {"n_neighbors": 4}, apply=neighbor_rows),
    Case(DBSCAN, {"eps": 0.6, "min_samples": 6}, lengths=("eps",), order_free=True),
    Case(HDBSCAN, {"min_cluster_size": 15}, order_free=True),
]
