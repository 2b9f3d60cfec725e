"""Saving models as plain arrays and JSON, so that loading runs no code.

The file is a NumPy .npz archive; docs/saving.md gives its format.
"""

from __future__ import annotations

import json
import math
import os
from collections.abc import Sequence
from copy import copy
from types import ModuleType
from typing import Annotated, Any, TypedDict

import numpy as np
from sklearn.pipeline import Pipeline

import starfold
from starfold._archive import Archive
from starfold._atomic import replacing
from starfold._estimator import Estimator, check_state
from starfold._input import Distances, unit_of
from starfold._record import Record, check_record
from starfold._state import blaming, check, check_compressed, one_of, require, within

FORMAT_VERSION = 1
_HEADER = "model.json"
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
_MT_WORDS = 624
_DEEPEST = 100
_Saved = Estimator | Pipeline | Record


class _Header(TypedDict):
    format: Annotated[str, one_of(["starfold"])]
    format_version: Annotated[int, within(1)]
    written_by: str
    model: Any


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write an estimator, a scikit-learn `Pipeline` of them, or a job's `recipe` to a file.

    An existing file is replaced only once the new one is complete. A model whose attributes were
    changed so that `load` would refuse it raises ValueError.
    """
    if not isinstance(model, _Saved):
        raise TypeError(f"only starfold's estimators can be saved, not {type(model).__name__}")
    arrays: dict[str, Any] = {}
    with blaming("cannot save the model"):
        content = _encode(model, arrays)
    header = {
        "format": "starfold",
        "format_version": FORMAT_VERSION,
        "written_by": starfold.__version__,
        "model": content,
    }
    arrays[_HEADER] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with replacing(path) as draft, draft.open("wb") as stream:
        np.savez(stream, **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, in this or any earlier release.

    Raises ValueError, naming the cause, if the file is damaged or its parts do not fit together.
    """
    with open(path, "rb") as stream:
        try:
            archive = Archive(stream)
            header = archive.json(_HEADER)
            check(header, _Header, "its header", {})
            if header["format_version"] <= FORMAT_VERSION:
                model = _decode(header["model"], archive)
                require(isinstance(model, _Saved), "it holds no estimator")
                return model
        except MemoryError:
            raise
        except Exception as error:  # Each library that reads a part has errors of its own.
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            raise ValueError(f"{path} is not a starfold model, or is damaged: {cause}") from error
    raise ValueError(f"{path} was saved by starfold {header['written_by']:.20}; upgrade to open it")


def _exported(package: ModuleType, name: str, base: type) -> Any:
    """The class of that public name, if it derives from `base`. No other is ever built."""
    found = getattr(package, name) if name in package.__all__ else None
    return found if isinstance(found, type) and issubclass(found, base) else None


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """JSON's own values stand for themselves; any other is an object of one key, its kind."""

    def each(values: Any) -> list[Any]:
        return [_encode(item, arrays) for item in values]

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return {"distances" if isinstance(value, Distances) else "tuple": each(value)}
    if isinstance(value, dict):
        return {"dict": dict(zip(value, each(value.values()), strict=True))}
    if type(value) is np.ndarray and value.dtype == object:
        return {"objects": each(value)}
    if type(value) is np.ndarray:
        name = str(len(arrays))
        arrays[name] = value
        return {"array": name}
    if hasattr(type(value), "tocsr"):
        graph = value.tocsr()
        return {"sparse": each([graph.data, graph.indices, graph.indptr, graph.shape])}
    if isinstance(value, np.ndarray) and hasattr(value, "unit") and not hasattr(value, "mask"):
        return {"quantity": each([np.array(value), unit_of(value)])}
    if isinstance(value, np.random.RandomState):
        return {"random_state": each(value.get_state())}
    if isinstance(value, np.random.Generator):
        return {"generator": _encode(value.bit_generator.state, arrays)}
    if type(value) is Pipeline:
        return {"pipeline": each(value.steps)}
    if type(value) is _exported(starfold, type(value).__name__, Estimator):
        check_state(value := copy(value))  # A copy holds no Dask array.
        state = value.__getstate__()
        parameters = {name: state.pop(name) for name in value.get_params(deep=False)}
        return {"estimator": each([type(value).__name__, parameters, state])}
    if type(value) is _exported(starfold.workflows, type(value).__name__, Record):
        check_record(value)
        return {"record": each([type(value).__name__, vars(value)])}
    raise TypeError(
        f"cannot save {type(value).__name__}: it is not one of starfold's estimators, nor a "
        "parameter made of plain values and arrays"
    )


def _decode(value: Any, archive: Archive, depth: int = 0) -> Any:
    if not isinstance(value, list | dict):
        return value
    require(depth < _DEEPEST, "its values are nested too deeply")
    if isinstance(value, list):
        return [_decode(item, archive, depth + 1) for item in value]
    require(len(value) == 1, f"it holds an object of {len(value)} keys")
    ((kind, content),) = value.items()
    if kind == "dict" and isinstance(content, dict):
        return {key: _decode(item, archive, depth + 1) for key, item in content.items()}
    match kind, _decode(content, archive, depth + 1):
        case "float", str(text):
            return float(text)
        case "tuple", list(items):
            return tuple(items)
        case "distances", list(items):
            return Distances(*items)
        case "objects", list(items):
            return np.array(items, dtype=object)
        case "array", str(name):
            return archive.array(name)
        case "sparse", [np.ndarray() as values, columns, offsets, sides]:
            from scipy.sparse import csr_array

            check_compressed(values, columns, offsets, sides)
            return csr_array((values, columns, offsets), sides)
        case "quantity", [np.ndarray() as values, str(unit)]:
            from astropy.units import Unit

            return values << Unit(unit)
        # NumPy takes the generators' positions on trust, and indexes with them.
        case "random_state", [_, _, int(position), *_] as state if 0 <= position <= _MT_WORDS:
            legacy = np.random.RandomState()
            legacy.set_state(tuple(state))
            return legacy
        case "generator", {"bit_generator": name} as state if (
            name in _BIT_GENERATORS
            and 0 <= state["state"].get("pos", 0) <= _MT_WORDS
            and state.get("buffer_pos", 0) >= 0
        ):
            bits = getattr(np.random, name)()
            bits.state = state
            return np.random.Generator(bits)
        case "pipeline", list(steps):
            check(steps, list[Sequence[Any]], "Pipeline.steps", {})
            for name, step in steps:
                is_step = isinstance(step, Estimator | Pipeline | None) or step == "passthrough"
                require(isinstance(name, str) and is_step, "a pipeline's step is not an estimator")
            return Pipeline(steps)
        case "estimator", [str(name), dict(parameters), dict(state)] if estimator := _exported(
            starfold, name, Estimator
        ):
            model = estimator(**parameters)
            vars(model).update(state, _cache={})
            check_state(model)
            return model
        case "record", [str(name), dict(fields)] if record := _exported(
            starfold.workflows, name, Record
        ):
            check_record(model := record(**fields))
            return model
    raise ValueError(f"it holds an unknown or invalid {kind:.50}")
