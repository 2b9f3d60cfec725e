"""From a method's name and parameters to a fitted model and its labels."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from astropy.table import Table

import starfold
from starfold._types import Floats, Points
from starfold.io.columns import suggest
from starfold.workflows._methods import METHODS, Method, method_name

_CLEAR_ELBOW = 2.5  # Structureless data reach 1.3 to 2.5.


def find_method(methods: dict[str, Method], typed: str) -> str:
    if (method := method_name(str(typed))) not in methods:
        raise ValueError(f"there is no method {typed!r}; {suggest(method, methods)}")
    return method


def make_estimator(
    methods: dict[str, Method], method: str, given: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """Return the estimator, and the parameters that were set on it."""
    model = getattr(starfold, methods[method].estimator)()
    known = model.get_params()
    for name in given:
        if name not in known:
            raise ValueError(f"{method} has no parameter {name!r}; {suggest(name, known)}")
    if (metric := given.get("metric")) in ("haversine", "precomputed"):
        raise ValueError(f"metric {metric!r} does not apply to a catalogue's scaled columns")
    parameters = methods[method].defaults | given
    return model.set_params(**parameters), parameters


def make_clusterer(method: str, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The same, where `n_clusters` stands for whichever parameter gives the method its count."""
    given, count = dict(given), METHODS[method].count_name
    if "n_clusters" in given and count not in ("", "n_clusters"):
        if count in given:
            raise ValueError(f"set n_clusters or {count}, but not both")
        clusters = given.pop("n_clusters")
        given[count] = (clusters, 1) if count == "shape" else clusters
    if given.get("distance_threshold") is not None:
        given.setdefault("n_clusters", None)
    return make_estimator(METHODS, method, given)


def fit_clusterer(
    model: Any, method: str, parameters: dict[str, Any], points: Points, per_row: dict[str, Floats]
) -> tuple[Any, Table | None]:
    """Fit a clusterer, or if it needs a count and the parameters have none, the best of a sweep.

    Returns the sweep's table too, and adds what it chose to the parameters.
    """
    count = METHODS[method].count_name
    if method == "bgmm" and count not in parameters:
        model.n_components = parameters[count] = min(12, len(points))  # An upper limit.
    if not count or count in parameters:
        return model.fit(points, **per_row), None
    settings: dict[str, Any] = dict(per_row)
    if "covariance_type" in parameters:
        settings["covariance_types"] = [parameters["covariance_type"]]
    sweep, model = starfold.select_model(model, points, **settings)
    parameters |= {
        name: value for name, value in model.get_params().items() if name in sweep.colnames
    }
    if sweep.meta["criterion"] == "elbow" and np.nanmax(sweep["elbow"]) < _CLEAR_ELBOW:
        warnings.warn(f"no count stands out, so this one means little; set {count}", stacklevel=3)
    elif parameters[count] >= sweep[count].max() - (sweep.meta["criterion"] == "elbow"):
        warnings.warn(
            f"the best count is the highest that was tried; set {count} to try more", stacklevel=3
        )
    return model, sweep
