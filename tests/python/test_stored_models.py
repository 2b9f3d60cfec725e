"""Format 1, as the first release wrote it."""

import json
import re
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import starfold
from fuzz.models import pack, unpack
from starfold._estimator import Estimator
from starfold._record import Record
from starfold._state import declarations
from stored import MODELS, PREDICTIONS, predictions

EXPECTED = json.loads(PREDICTIONS.read_text())


@pytest.mark.parametrize("name", MODELS)
def test_it_predicts_what_it_did_when_stored(name):
    model = starfold.load(MODELS[name])
    if name == "convolutional" and not find_spec("torch"):
        pytest.skip("needs PyTorch")
    found = predictions(model)
    for method, expected in EXPECTED[name].items():
        reach = 1e-4 * np.nanmax(np.abs(expected), initial=0)
        assert_allclose(np.ravel(found[method]), expected, rtol=0, atol=reach, err_msg=method)


@pytest.mark.parametrize("name", MODELS)
def test_it_opens_whole(name, tmp_path):
    starfold.save(starfold.load(MODELS[name]), tmp_path / "again")
    stored, again = unpack(MODELS[name])[1], unpack(tmp_path / "again")[1]
    assert_equal(again, stored)


def test_every_kind_is_stored():
    """If this fails, add a model to NEW in tests/stored.py, and run that."""
    packages = starfold, starfold.workflows
    exported = [getattr(package, name) for package in packages for name in package.__all__]
    kinds = {
        kind.__name__
        for kind in exported
        if isinstance(kind, type) and issubclass(kind, Estimator | Record)
    }
    text = json.dumps([unpack(path)[0] for path in MODELS.values()])
    assert kinds - {"Preparation"} == {*re.findall(r'"(?:estimator|record)": \["(\w+)"', text)}


@pytest.mark.parametrize("name", MODELS)
def test_its_private_state_is_declared(name):
    if isinstance(model := starfold.load(MODELS[name]), Estimator):
        private = {key for key in vars(model) if key.startswith("_")}
        assert private <= declarations(type(model)).keys()


@pytest.mark.parametrize("name", ["hdbscan", "recipe"])
def test_it_opens_once_compressed_or_in_another_layout(name, tmp_path):
    header, arrays = unpack(MODELS[name])
    moved = {key: a.astype(a.dtype.newbyteorder(), "F") for key, a in arrays.items()}
    pack(tmp_path / "moved.npz", header, moved, np.savez_compressed)
    found, expected = map(starfold.load, (tmp_path / "moved.npz", MODELS[name]))
    assert_equal(predictions(found), predictions(expected))
