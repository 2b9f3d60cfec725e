"""Covariances and the preparation of a table."""

from pathlib import Path

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Table
from numpy.testing import assert_allclose

import starfold
from starfold import catalog_covariances, prepare


def gaia_row():
    return {
        "ra": [10.0],
        "dec": [60.0],
        "parallax": [0.002] * u.arcsec,
        "ra_error": [1.8],
        "dec_error": [3.6],
        "parallax_error": [0.1] * u.mas,
        "ra_parallax_corr": [-0.5],
    }


def test_covariances_are_in_the_columns_own_units():
    (found,) = catalog_covariances(gaia_row(), "parallax,ra,dec")
    assert_allclose(found, [[1e-8, -5e-11, 0], [-5e-11, 1e-12, 0], [0, 0, 1e-12]])


@pytest.mark.parametrize("lowest", [85, -90])
def test_the_points_covariances_are_the_scatter_of_resampled_rows(lowest):
    rng = np.random.default_rng(0)
    stars = Table({"ra": rng.uniform(1, 359, 300), "dec": rng.uniform(lowest, 89, 300)})
    for name in ("parallax", "pmra", "pmdec"):
        stars[name], stars[f"{name}_error"] = rng.normal(size=300), rng.uniform(0.1, 0.3, 300)
    stars["ra_error"], stars["dec_error"] = 300.0, 100.0
    stars["pmra_pmdec_corr"], stars["ra_parallax_corr"] = 0.7, -0.4
    prepared = prepare(stars)
    assert prepared.preparation.sky_axes == ([0, 1] if lowest > 0 else [0, 1, 2])
    names, widths = prepared.columns, np.sqrt(np.diag(covariance := catalog_covariances(stars)[0]))
    noise = rng.multivariate_normal(np.zeros(5), covariance / np.outer(widths, widths), 20_000)
    copies = Table(list(stars[names][0]) + noise * widths, names=names)
    scatter, expected = (
        np.cov(prepared.preparation.apply(copies).points.T),
        prepared.covariances()[0],
    )
    sizes = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    assert_allclose(scatter / sizes, expected / sizes, atol=0.04)


def test_values_and_errors_of_another_table_are_converted():
    table = Table({"v": np.linspace(-9, 9, 1001) * u.km / u.s, "v_err": np.full(1001, 0.5)})
    prepared = prepare(table, "v", errors="auto")
    other = Table({"V": table["v"].to("m/s"), "e_V": np.full(1001, 500.0)})
    again = prepared.preparation.apply(other)
    assert_allclose([again.points, again.errors], [prepared.points, prepared.errors], atol=1e-12)


def test_spectra_on_their_own_grids_are_resampled_now_and_later(tmp_path):
    def observed(starts):
        grids = [np.arange(start, 5100 + start % 7, 1.0) for start in starts]
        table = Table({"n": starts})
        table["wave"] = np.array([*grids, None], object)[:-1]
        table["flux"] = np.array(
            [*(s * (2 + np.sin(g / 20)) for s, g in zip(starts, grids, strict=True)), None], object
        )[:-1]
        return table

    with pytest.warns(UserWarning, match="resampled to 100 from 5000 to 5099"):
        prepared = prepare(observed([4990.5, 4998.25, 5000.0]), normalize="mean")
    starfold.save(prepared.preparation, tmp_path / "steps")
    later = starfold.load(tmp_path / "steps").apply(observed([4900.75]))
    shape = 2 + np.sin(np.arange(5000, 5000 + later.points.shape[1]) / 20)
    assert_allclose(
        np.vstack([prepared.points, later.points]), [shape / shape.mean()] * 4, atol=1e-3
    )


def test_stored_steps_open():
    scaler, detector, recipe = (
        starfold.load(Path(__file__).parent / f"stored_models/format1_{name}.npz")
        for name in ("column_scaler", "outlier_detector", "recipe")
    )
    assert scaler.transform([[11.5], [32]]).tolist() == [[0], [20.5 / 19.5]]
    assert detector.is_outlier([[1.5], [40]]).tolist() == [False, True]
    new = {"RA": [359.9, 20], "DEC": [0, 0], "G": [0, 20]}
    assert starfold.apply_model(recipe, new)["is_outlier"].tolist() == [False, False]
    assert starfold.apply_model(recipe, new | {"G": [0, 500]})["is_outlier"][1]
