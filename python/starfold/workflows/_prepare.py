"""The one way from a table to the points that a method works on."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from starfold._parameters import choice, listed, real
from starfold._types import Data, Floats
from starfold.io.columns import select_columns, weight_values
from starfold.preprocessing import ColumnScaler
from starfold.workflows._arrays import holds_arrays, main_array
from starfold.workflows._features import prepare_columns
from starfold.workflows._fit import find_method
from starfold.workflows._latent import prepare_embedded
from starfold.workflows._methods import EMBEDDINGS, SCALINGS, STEPS, Method
from starfold.workflows._pixels import prepare_pixels
from starfold.workflows._prepared import Names, Prepared, as_table

_FOR_EMBEDDING = "embed__"


def prepare(
    table: Data,
    columns: Names = None,
    *,
    errors: Names = None,
    weights: str | None = None,
    gaps: float = 0,
    scale: str | None = None,
    clip: float | None = None,
    normalize: str | None = None,
    grid: Data = None,
) -> Prepared:
    """Turn a catalogue, or a stack of spectra or images, into points for any estimator.

    Unusable rows are set aside, positions and proper motions are recentred on the field, and
    columns are scaled.

    Parameters
    ----------
    table : astropy.table.Table, pandas.DataFrame, dict of arrays or array
        Left unchanged. A plain array holds one object along its first axis.
    columns : str or sequence of str, optional
        In any letter case. By default the column of spectra or images, or else position, parallax
        and proper motion.
    errors : str or sequence of str, optional
        An error column for each of `columns`, or "auto" to find them by their usual names.
    weights : str, optional
        A column of relative weights.
    gaps : float, default=0
        The share of its values that a row may lack, and still be kept, with NaN for those. With 1
        or True it needs only one.
    scale : {"robust", "zscore", "errors", "none"}, optional
        The method of `ColumnScaler`. By default "robust" for single numbers and "none" for pixels.
    clip : float, optional
        Measure the scales on the values within this many standard deviations. No row is lost.
    normalize : {"median", "mean", "rms", "continuum"}, optional
        Divide each spectrum or image by its own level, as `starfold.spectra.normalize` does.
    grid : array-like, optional
        Wavelengths to resample the spectra to. Spectra whose wavelengths differ are resampled
        anyway, to those that they have in common.

    Returns
    -------
    Prepared
        The points, and as its ``preparation`` the fitted steps, which can prepare another table.

    Examples
    --------
    >>> prepared = prepare({"g": [1, 2, 3, np.nan]}, "g")
    >>> prepared.points.tolist(), prepared.preparation.apply({"G": [5]}).points.tolist()
    ([[-1.0], [0.0], [1.0]], [[3.0]])
    """
    table = as_table(table)
    names = select_columns(table, main_array(table) if columns is None else columns)
    wide = [holds_arrays(table, name) for name in names]
    if any(wide) != all(wide):
        raise ValueError(
            f"column {names[wide.index(True)]!r} holds arrays, so cannot be mixed with numbers"
        )
    if not any(wide) and (normalize or grid is not None):
        raise ValueError(f"normalize and grid are for spectra, but {names[0]!r} holds numbers")
    scale = choice("scale", scale or ("none" if any(wide) else "robust"), SCALINGS)
    if scale == "none" and clip is not None:
        raise ValueError("clip changes how the scales are measured, so choose a scale")
    if not 0 <= real("gaps", +gaps if isinstance(gaps, bool) else gaps) <= 1:
        raise ValueError(f"gaps must be a share from 0 to 1, but is {gaps}")
    scaler = None if scale == "none" else ColumnScaler(scale, clip=clip)
    errors = errors if isinstance(errors, str | None) else listed("errors", errors)
    errors = errors or ("auto" if scale == "errors" else None)
    weight = None if weights is None else weight_values(table, weights)
    fit = partial(prepare_pixels, normalize=normalize, grid=grid) if any(wide) else prepare_columns
    prepared = fit(table, names, errors, weights, gaps, scaler)
    if weight is None:
        return prepared
    return replace(prepared, weights=_relative(weight[prepared.used]))


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Part a job's keywords into those of `prepare_for`, and the parameters of its estimator."""
    is_step = {key: key in STEPS or key.startswith(_FOR_EMBEDDING) for key in options}
    steps = {key: value for key, value in options.items() if is_step[key] and value is not None}
    return steps, {key: value for key, value in options.items() if not is_step[key]}


def prepare_for(
    methods: dict[str, Method], method: str, table: Data, columns: Names, steps: dict[str, Any]
) -> Prepared:
    """Prepare a table with the gaps and errors that a method takes, and embed it if asked to."""
    steps = dict(steps)
    mapping = {
        key.removeprefix(_FOR_EMBEDDING): steps.pop(key)
        for key in list(steps)
        if key.startswith(_FOR_EMBEDDING)
    }
    if embed := steps.pop("embed", None):
        methods, method = EMBEDDINGS, find_method(EMBEDDINGS, embed)
    elif mapping:
        raise ValueError(f"{next(iter(mapping))} is set for an embedding, but --embed names none")
    takes_errors = methods[method].takes_errors
    if not takes_errors and "errors" in steps and steps.get("scale") != "errors":
        able = ", ".join(name for name in methods if methods[name].takes_errors)
        raise ValueError(f"{method} takes no errors; these methods do: {able}")
    gaps = methods[method].gaps
    prepared = prepare(table, columns, gaps=takes_errors if gaps is None else gaps, **steps)
    return prepare_embedded(prepared, method, mapping) if embed else prepared


def _relative(weights: Floats) -> Floats:
    """Scale those above zero to a mean of 1, or their unit would sway BIC and the priors."""
    return weights / weights[weights > 0].mean() if weights.any() else weights
