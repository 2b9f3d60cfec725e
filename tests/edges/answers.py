"""What is true of every right answer."""

import inspect
from tempfile import TemporaryDirectory

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import ClusterMixin, DensityMixin, OutlierMixin

import starfold

#: These run a fit of their own, or take something other than rows.
NOT_FOR_ROWS = ("fit", "partial_fit", "inverse_transform", "set_")
#: Infinite where a density or a bound is.
UNBOUNDED = ("bounds_", "lower_bound_", "strengths_", "front_strengths_")


def methods(model):
    """Its public methods that take rows, by name."""
    names = [n for n in dir(type(model)) if inspect.isfunction(getattr(type(model), n))]
    found = {n: getattr(model, n) for n in names if n[0] != "_" and hasattr(model, n)}
    return {
        name: method
        for name, method in found.items()
        if not name.startswith(NOT_FOR_ROWS) and "X" in inspect.signature(method).parameters
    }


def assert_numbers(answer, name, unbounded=False):
    """No number in it is NaN, nor infinite unless it may be."""
    if hasattr(answer, "tocsr"):
        answer = answer.data
    if isinstance(answer, tuple | list) or getattr(answer, "dtype", None) == np.dtype(object):
        for part in answer:
            assert_numbers(part, name, unbounded)
    elif (
        isinstance(answer, float | np.floating | np.ndarray) and np.result_type(answer).kind == "f"
    ):
        bad = np.isnan(answer) if unbounded else ~np.isfinite(answer)
        assert not bad.any(), f"{name} holds {np.asarray(answer)[bad].flat[0]}"


def assert_labels(model, labels, name):
    if isinstance(model, OutlierMixin):
        assert np.isin(labels, (-1, 1)).all(), f"{name} holds other than -1 and 1"
    elif isinstance(model, ClusterMixin | DensityMixin):
        centers = getattr(model, "cluster_centers_", getattr(model, "means_", None))
        count = model.labels_.max() + 1 if centers is None else len(centers)
        assert -1 <= labels.min() <= labels.max() < count, f"{name} is out of range"


def assert_fitted(model, rows):
    for name, value in vars(model).items():
        if name.endswith("_"):
            assert_numbers(value, name, name in UNBOUNDED)
    for name in ("labels_", "embedding_", "probabilities_", "outlier_scores_"):
        assert len(getattr(model, name, rows)) == len(rows), f"{name} has the wrong length"
    if hasattr(model, "labels_"):
        assert_labels(model, model.labels_, "labels_")


def assert_answers(model, name, rows):
    """The method's answer has an entry a row, and equal rows have equal ones."""
    answer = getattr(model, name)(rows)
    if "graph" in name or name == "radius_neighbors":
        return assert_numbers(answer, name)
    rows = np.asarray(rows)
    for part in answer if isinstance(answer, tuple) else [answer]:
        if np.ndim(part) == 0:
            assert_numbers(part, name)
            continue
        assert len(part) == len(rows), f"{name} has {len(part)} entries"
        # A gap may stay one, and a formula is undefined outside its domain.
        if not np.isnan(rows).any() and not hasattr(model, "programs_"):
            # Beside the largest float32, the right answer may be beyond it.
            largest = max(abs(rows).max(), abs(part).max(where=np.isfinite(part), initial=0))
            assert_numbers(part, name, part.dtype == np.float32 and largest > 1e38)
        twins = (rows == rows[0]).reshape(len(rows), -1).all(axis=1)
        assert_array_equal(part[twins], part[[0] * twins.sum()], f"{name} parts equal rows")
    if name == "predict" and not isinstance(answer, tuple):
        assert_labels(model, answer, name)
    if name == "predict_proba":
        assert_allclose(answer.sum(axis=1), 1, atol=1e-5, err_msg=name)
    return answer


def assert_works(model, rows):
    """All that a model does with the rows that it was fitted to."""
    assert_fitted(model, rows)
    assert_opens_again(model)
    for name in methods(model):
        if name == "score" and hasattr(model, "programs_"):
            continue  # It is scikit-learn's.
        answer = assert_answers(model, name, rows)
        if name == "transform" and can_invert(model) and np.isfinite(answer).all():
            assert_answers(model, "inverse_transform", answer)
    if hasattr(model, "sample"):
        assert_numbers(model.sample(5), "sample")


def assert_opens_again(model):
    """The loader's checks must pass whatever a fit can leave."""
    with TemporaryDirectory() as folder:
        starfold.save(model, f"{folder}/model")
        try:
            starfold.load(f"{folder}/model")
        except ValueError as error:
            raise AssertionError(str(error)) from None


def can_invert(model):
    return hasattr(model, "inverse_transform") and getattr(model, "fit_inverse_transform", True)
