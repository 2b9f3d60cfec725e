"""Sending lazy rows to Dask, for every method that takes each row by itself."""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Callable
from functools import wraps
from inspect import unwrap
from typing import Any

from starfold._input import is_lazy

_BY_ROW = {
    "attributions", "decision_function", "deconvolve", "denoise", "fill", "inliers",
    "inverse_transform", "is_outlier", "kneighbors", "outlier_scores", "predict", "predict_proba",
    "radius_neighbors", "residuals", "score_samples", "transform",
}  # fmt: skip
#: These add up over the rows to one number.
TOTALS = {"aic", "bic", "score"}


class Dispatching(ABCMeta):
    """Wraps those methods. Only a metaclass acts after scikit-learn has wrapped `transform`."""

    fit_transform: Callable[..., Any]

    def __init__(cls, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name in (_BY_ROW | TOTALS) & vars(cls).keys():
            member = vars(cls)[name]
            if hasattr(member, "fn"):  # scikit-learn's available_if.
                member.fn = _dispatched(member.fn, name)
            elif callable(member):
                setattr(cls, name, _dispatched(member, name))
        if getattr(cls, "_transforms_after_fit", False):
            cls.fit_transform = _kept_lazy(cls.fit_transform)


def _dispatched(method: Callable[..., Any], name: str) -> Callable[..., Any]:
    @wraps(method)
    def dispatch(self: Any, *arguments: Any, **options: Any) -> Any:
        if not is_lazy(arguments[0] if arguments else options.get("X")):
            return method(self, *arguments, **options)
        from starfold.distributed._methods import call_lazily

        return call_lazily(self, name, arguments, options)

    return dispatch


def _kept_lazy(method: Callable[..., Any]) -> Callable[..., Any]:
    """`transform` has heeded `set_output` already, and its wrapper here would compute the rows."""

    @wraps(method)
    def fit_transform(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        return (unwrap(method) if is_lazy(X) else method)(self, X, *arguments, **options)

    return fit_transform
