"""From a method's name and parameters to a fitted model and its labels."""

from __future__ import annotations

import inspect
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
    methods: dict[str, Method], method: str, given: dict[str, Any], weighted: bool = False
) -> tuple[Any, dict[str, Any]]:
    """Return the estimator, and the parameters that were set on it."""
    model = getattr(starfold, methods[method].estimator)()
    known, given = model.get_params(), dict(given)
    if "n_clusters" in given and methods is METHODS:
        if both := {"n_components", "shape"} & set(given) & set(known):
            raise ValueError(f"set n_clusters or {both.pop()}, but not both")
        if "n_components" in known:
            given["n_components"] = given.pop("n_clusters")
        elif "shape" in known:
            given["shape"] = given.pop("n_clusters"), 1
    if given.get("distance_threshold") is not None and "n_clusters" in known:
        given.setdefault("n_clusters", None)
    for name in given:
        if name not in known:
            raise ValueError(f"{method} has no parameter {name!r}; {suggest(name, known)}")
    if (metric := given.get("metric")) in ("haversine", "precomputed"):
        raise ValueError(f"metric {metric!r} does not apply to a catalogue's scaled columns")
    if weighted and "sample_weight" not in inspect.signature(model.fit).parameters:
        raise ValueError(f"{method} takes no weights")
    parameters = methods[method].defaults | given
    return model.set_params(**parameters), parameters


def fit_model(
    model: Any, count: str, parameters: dict[str, Any], points: Points, per_row: dict[str, Floats]
) -> tuple[Any, Table | None]:
    """Fit the model, or if its `count` is not among the parameters, the best of a sweep.

    Returns the sweep's table too, and adds what it chose to the parameters.
    """
    if isinstance(model, starfold.BayesianGaussianMixture) and "n_components" not in parameters:
        model.n_components = parameters["n_components"] = min(12, len(points))  # An upper limit.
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
