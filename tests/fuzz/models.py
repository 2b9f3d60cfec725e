"""Changes a stored model, and calls every method of whatever then loads."""

import inspect
import json
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np

import starfold
from fuzz.mutations import mutate_array, mutate_bytes, mutate_tree, places
from starfold._estimator import Estimator
from starfold.workflows import Preparation, Recipe
from stored import MODELS, new_rows, new_table, predictions

NAMES = [name for name in MODELS if name != "convolutional" or find_spec("torch")]
#: For the methods that do not take rows.
ARGUMENTS = {"cut": [2], "recut": [3], "dbscan_clustering": [1.0], "sample": [3]}
SKIPPED = ("fit", "set_", "get_metadata", "cell_statistic")


def unpack(path):
    with np.load(path) as archive:
        arrays = dict(archive)
    return json.loads(arrays.pop("model.json").tobytes()), arrays


def pack(path, header, arrays, write=np.savez):
    write(path, **arrays, **{"model.json": np.frombuffer(json.dumps(header).encode(), "u1")})


def _call(name, arguments, model):
    result = getattr(model, name)
    result = result(*arguments) if inspect.ismethod(result) else result
    return repr(result) if name in ("formula_", "front_", "relations_") else result


@cache
def uses(name):
    """By name, all that works on the undamaged model. What changes the model comes last."""
    model = starfold.load(MODELS[name])
    if isinstance(model, Recipe):
        table = new_table(model.preparation)
        return {"apply": lambda recipe: starfold.apply_model(recipe, table)}
    if isinstance(model, Preparation):
        table = new_table(model)
        return {"apply": lambda steps: steps.apply(table).covariances()}
    if not isinstance(model, Estimator):
        return {"predictions": predictions}
    rows = new_rows(model.n_features_in_)
    gappy = np.where(np.eye(*rows.shape), np.nan, rows)
    tried = {"float32": [rows.repeat(20, 0).astype("f4")], "gaps": [gappy], "none": []}
    tried |= {"rows": [rows], "errors": [rows, rows / 9]}
    tried["places"] = [np.ones((3, getattr(model, "_n_features_out", 1)))]
    found = {}
    for method in sorted(dir(type(model)), key=lambda method: method == "partial_fit"):
        for kind, given in ({"own": ARGUMENTS[method]} if method in ARGUMENTS else tried).items():
            is_property = isinstance(getattr(type(model), method, None), property)
            if method.startswith(("_", *SKIPPED)) or (is_property and given):
                continue
            if kind == "places" and method != "inverse_transform":
                continue
            with suppress(ValueError, TypeError, AttributeError, IndexError):
                (use := partial(_call, method, given))(model)
                found[f"{method}({kind})"] = use
    return found


def _damage(rng, name, path):
    header, arrays = unpack(MODELS[name])
    done, untouched = [], rng.sample(list(arrays), len(arrays))
    for _ in range(rng.choice((1, 1, 1, 2))):
        if untouched and rng.random() < 0.6:
            key = untouched.pop()
            arrays[key], how = mutate_array(rng, arrays[key])
            done.append(f"array {key}: {how}")
        else:
            spots = [(p, key) for p, key in places(header) if key != "array"]
            done.append(mutate_tree(rng, header, spots))
    pack(path, header, arrays)
    return f"{name}: {'; '.join(done)}"


def _is_explained(error, model):
    if isinstance(error, AttributeError) and isinstance(model, Estimator):  # A valid lack.
        return not (hasattr(model, "_columns") and getattr(model, "novelty", True))
    # A parameter of the wrong type is saved as it is, but the core must be handed the right ones.
    return not isinstance(error, AttributeError) and "incompatible function" not in str(error)


def damaged_file(rng, folder):
    """Either `load` refuses it, or each method answers or explains itself."""
    name, path = rng.choice(NAMES), folder / "model.npz"
    if rng.random() < 0.1:
        path.write_bytes(mutate_bytes(rng, MODELS[name].read_bytes()))
        yield f"{name}: bytes"
    else:
        yield _damage(rng, name, path)
    try:
        model = starfold.load(path)
    except ValueError:
        return
    for step, use in uses(name).items():
        yield step
        try:
            use(model)
        except (ValueError, TypeError, AttributeError) as error:
            if not _is_explained(error, model):
                raise


def unchecked_state(rng, folder):
    """Without the loader's checks, as for a C++ caller, the core may refuse but must not crash."""
    name, path = rng.choice(NAMES), folder / "model.npz"
    steps = uses(name)
    yield _damage(rng, name, path)
    with patch("starfold._persistence.check_state"):
        try:
            model = starfold.load(path)
        except ValueError:
            return
    for step, use in steps.items():
        yield step
        with suppress(Exception):
            use(model)
