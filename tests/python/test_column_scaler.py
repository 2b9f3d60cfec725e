import numpy as np
import pytest
from astropy.stats import sigma_clip
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import RobustScaler, StandardScaler

from starfold import ColumnScaler

pytestmark = pytest.mark.kernels

X = np.random.default_rng(0).standard_t(3, (1001, 3)) * [1, 10, 0.1] + [0, 2459000, -5]
X[::7, 1] = np.nan


@pytest.mark.parametrize(("method", "peer"), [("robust", RobustScaler), ("zscore", StandardScaler)])
@pytest.mark.parametrize("columns", [[0, 1, 2], [1]])
def test_scaling_equals_scikit_learns(method, peer, columns):
    model = ColumnScaler(method).fit(rows := X[:, columns])
    assert_allclose(model.transform(rows), peer().fit_transform(rows), atol=1e-9)
    assert_allclose(model.inverse_transform(model.transform(rows)), rows)


def test_robust_clipping_ends_where_its_own_quartiles_say():
    model = ColumnScaler(clip=3).fit(X)
    inside = np.where(np.clip(X, *model.bounds_) == X, X, np.nan)
    assert_allclose(model.scale_, RobustScaler().fit(inside).scale_)
    assert 2.5 < np.nanmax(abs(model.transform(inside))) * 1.349 <= 3.001


def test_clipping_equals_astropys():
    clipped = sigma_clip(np.ma.masked_invalid(X), 3, cenfunc="mean", maxiters=None, axis=0)
    model = ColumnScaler("zscore", clip=3).fit(X)
    assert_allclose([model.center_, model.scale_], [clipped.mean(axis=0), clipped.std(axis=0)])
    assert_array_equal(model.inliers_, (clipped.mask == np.isnan(X)).all(axis=1))


def test_errors_set_the_scales_and_groups_share_one():
    model = ColumnScaler("errors").fit(X, X_err=[0.5, 2, 0])
    assert model.scale_[:2].tolist() == [0.5, 2]
    widths = np.ptp(np.nanpercentile(model.transform(X), [25, 75], axis=0), axis=0)
    assert widths[2] == pytest.approx(widths[:2].mean())
    apart = ColumnScaler().fit(X).scale_
    assert_array_equal(ColumnScaler(groups=[[0, 2]]).fit(X).scale_, apart[[0, 1, 0]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(1, 3), (2, 1), (3, 130), (18, 7), (5000, 300), (70_001, 19)])
def test_any_shape_has_numpys_centres_and_spreads(shape, dtype):
    rng = np.random.default_rng(1)
    rows = rng.standard_t(3, shape).astype(dtype)
    rows[:, ::2] = np.sort(rows[:, ::2].round(1), axis=0)  # Ordered and tied.
    rows[1:][rng.random(shape)[1:] < 0.1] = np.nan
    exact = rows.astype(float)
    low, middle, high = np.nanpercentile(exact, [25, 50, 75], axis=0)
    for method, centers, scales in [
        ("robust", middle, high - low),
        ("zscore", np.nanmean(exact, axis=0), np.nanstd(exact, axis=0)),
    ]:
        model, scales = ColumnScaler(method).fit(rows), np.where(scales > 0, scales, 1)
        rounding = 1e-15 * len(rows)  # Of a sum over the rows.
        assert_allclose([model.center_, model.scale_], [centers, scales], 1e-11, rounding)
        scaled = model.transform(rows)
        assert_array_equal(scaled, ((exact - model.center_) / model.scale_).astype(dtype))
        assert_allclose(model.inverse_transform(scaled), rows, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("method", ["robust", "zscore"])
@pytest.mark.parametrize(("offset", "unit"), [(0, 1e-200), (0, 1e140), (2.0**40, 1)])
def test_units_and_offsets_change_nothing(method, offset, unit):
    rows = np.random.default_rng(2).integers(-50, 50, (999, 2)).astype(float)
    moved = ColumnScaler(method).fit_transform(offset + unit * rows)
    assert_allclose(moved, ColumnScaler(method).fit_transform(rows), atol=1e-5)


def test_tied_and_constant_columns_keep_a_scale():
    rows = np.c_[[5.0] * 20 + [3, 9, 13, 105], [0.1] * 24]
    model = ColumnScaler().fit(rows)
    assert (model.scale_.tolist(), model.tied_columns_.tolist()) == ([6, 1], [0])
    assert_array_equal(ColumnScaler("zscore").fit_transform(rows)[:, 1], 0)


@pytest.mark.parametrize(
    ("cell", "cause"), [(np.inf, "infinite values: 2 in column 1"), (1e200, "2 in column 1")]
)
def test_bad_cells_are_named(cell, cause):
    with pytest.raises(ValueError, match=cause):
        ColumnScaler().fit([[0, cell], [1, cell]])
    with pytest.raises(ValueError, match="infinite values: 1 in column 2"):
        ColumnScaler().fit(X).transform([[0, 0, np.inf]])
