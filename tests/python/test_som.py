"""SelfOrganizingMap, against the textbook epoch and MiniSom."""

import astropy.units as u
import numpy as np
import pytest
from minisom import MiniSom
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from oracles.centers import grid_distances, som_epoch, squares
from oracles.samples import blobs
from starfold import SelfOrganizingMap

GRIDS = [
    ((11, 7), False, False),
    ((11, 7), True, False),
    ((5, 9), False, True),
    ((6, 7), True, True),
    ((2, 2), True, True),
    ((9, 1), False, True),
    ((1, 6), True, False),
]


def on_grid(shape, hexagonal, toroidal, **settings):
    topology = "hexagonal" if hexagonal else "rectangular"
    return SelfOrganizingMap(shape, topology=topology, toroidal=toroidal, **settings)


def observed(kind, columns):
    rng = np.random.default_rng(1)
    X, errors = blobs(900 if columns < 9 else 200, columns), None
    if "gaps" in kind:
        X[:, 1:][rng.random((len(X), columns - 1)) < 0.4 / columns] = np.nan
    if "errors" in kind:
        errors = rng.uniform(0.2, 2, X.shape)
    return X, errors


@pytest.mark.kernels
@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("kind", ["plain", "gaps", "errors", "gaps and errors"])
@pytest.mark.parametrize("columns", [3, 514])
def test_training_and_its_measures_equal_the_obvious_ones(grid, kind, columns):
    (X, errors), distances = observed(kind, columns), grid_distances(*grid)
    sigmas, weights = 1.0 if errors is None else errors, np.random.default_rng(2).random(len(X))
    prototypes = blobs(len(distances), columns, 3 if columns < 9 else 0)
    model = on_grid(*grid, init=prototypes, max_iter=3, sigma=2.4, final_sigma=0.6)
    model.fit(X, sample_weight=weights, X_err=errors)
    for sigma in (2.4, 1.2, 0.6):
        prototypes = som_epoch(X, prototypes, distances, sigma, sigmas, weights)
    assert_allclose(model.cluster_centers_, prototypes, atol=1e-10)

    table = squares(X, prototypes, sigmas)
    best, second = table.argsort(axis=1)[:, :2].T
    assert_array_equal(model.labels_, best)
    assert_array_equal(model.transform(X, errors), np.transpose(np.divmod(best, grid[0][1])))
    touch = (distances > 0) & (distances < 1.5)
    assert model.topographic_error(X, errors) == pytest.approx(np.mean(~touch[best, second]))
    expected = np.average(np.sqrt(table.min(axis=1)), weights=weights)
    assert model.quantization_error(X, errors, weights) == pytest.approx(expected)
    heights = np.mean(np.sqrt(squares(prototypes, prototypes)), axis=1, where=touch)
    assert_allclose(model.u_matrix_, heights.reshape(grid[0]), atol=1e-9)
    if not grid[2]:
        assert_allclose(np.sqrt(squares(*[model.node_positions_] * 2)), distances)


@pytest.mark.parametrize("shape", [(12, 4), (4, 12)])
def test_the_principal_axes_lay_the_long_side_along_the_data(shape):
    rng = np.random.default_rng(0)
    sheet = rng.random((3000, 2)) * [3, 1]
    X = sheet @ np.linalg.qr(rng.normal(size=(6, 2)))[0].T
    model = SelfOrganizingMap(shape, max_iter=3, sigma=1, final_sigma=1).fit(X)
    places = model.transform(X)[:, np.argsort(shape)[::-1]]
    assert all(abs(np.corrcoef(places[:, i], sheet[:, i])[0, 1]) > 0.93 for i in (0, 1))
    assert model.topographic_error(X) < 0.01


@pytest.mark.parametrize("clusters", [2, 3, 5, 8, 15])
@pytest.mark.parametrize("errors", [None, 1.0])
def test_a_chain_gives_that_many_clusters_and_denoises_to_them(clusters, errors):
    rng = np.random.default_rng(clusters)
    centers = rng.normal(0, 15, (clusters, 5))
    groups = rng.choice(clusters, 3000, p=rng.dirichlet([6] * clusters))
    X = centers[groups] + rng.normal(size=(3000, 5))
    model = SelfOrganizingMap((clusters, 1))
    denoised = model.inverse_transform(model.fit_transform(X, X_err=errors))
    assert adjusted_rand_score(groups, model.labels_) == 1
    assert np.std(denoised - centers[groups]) < 0.1


def test_integer_weights_equal_repeated_rows():
    X, weights = blobs(600, 3), np.random.default_rng(0).integers(4, size=600)
    model = SelfOrganizingMap((4, 3), init=X[:12], max_iter=8)
    weighted = model.fit(X, sample_weight=weights).cluster_centers_
    assert_allclose(weighted, model.fit(X.repeat(weights, axis=0)).cluster_centers_)


def test_unknown_cells_are_never_read_and_an_unknown_row_has_no_node():
    X, errors = observed("gaps and errors", 3)
    X[0] = np.nan
    gaps = np.isnan(X)
    model = SelfOrganizingMap((4, 3)).fit(X, X_err=np.where(gaps, np.nan, errors))
    same = SelfOrganizingMap((4, 3)).fit(
        np.where(gaps, np.nan, X), X_err=np.where(gaps, -99, errors)
    )
    assert_array_equal(model.cluster_centers_, same.cluster_centers_)
    assert_array_equal(
        model.predict(np.nan_to_num(X), np.where(gaps, np.inf, errors)), model.labels_
    )
    assert model.labels_[0] == -1
    filled = model.inverse_transform(model.transform(X))
    assert np.isnan(filled).any(axis=1).nonzero()[0].tolist() == [0]


def test_errors_are_converted_to_the_units_of_the_values():
    X, errors = observed("errors", 3)
    model = SelfOrganizingMap((4, 3)).fit(X * u.deg, X_err=errors * u.deg)
    assert model.quantization_error(X * 60 * u.arcmin, errors * 3600 * u.arcsec) == pytest.approx(
        model.quantization_error(X, errors)
    )


@pytest.mark.parametrize("statistic", ["mean", "median", "std", "min", "max", "sum", "count"])
def test_cell_statistics_equal_numpys_on_repeated_rows(statistic):
    rng = np.random.default_rng(0)
    model = SelfOrganizingMap((9, 8)).fit(blobs(200, 2))
    values = np.ma.array(rng.normal(2459000, 1, 200), mask=rng.random(200) < 0.1)
    weights = rng.integers(4, size=200)
    cells = [
        values[model.labels_ == n].repeat(weights[model.labels_ == n]).compressed()
        for n in range(72)
    ]
    function, empty = getattr(np, statistic, len), 0 if statistic in ("sum", "count") else np.nan
    expected = np.reshape([function(cell) if len(cell) else empty for cell in cells], (9, 8))
    assert_allclose(
        model.cell_statistic(values, statistic, sample_weight=weights),
        expected,
        rtol=1e-13,
        atol=1e-8,
    )
    assert_allclose(model.cell_statistic([np.nan], statistic, labels=[3]), empty)


@pytest.mark.parametrize(
    ("settings", "arguments", "words"),
    [
        ({"shape": 5}, {}, r"shape must be \(rows, columns\)"),
        ({"shape": (0, 5)}, {}, "each side of shape must be at least 1"),
        ({"shape": (10**12, 10**12)}, {}, "sides from 1 to 10000"),
        ({"shape": (5, 4), "topology": "hexagonal", "toroidal": True}, {}, "even number of rows"),
        ({"sigma": 0}, {}, "sigma must be positive"),
        ({"final_sigma": np.inf}, {}, "final_sigma must be positive and finite"),
        ({"final_sigma": 10**400}, {}, "final_sigma must be positive and finite"),
        ({}, {"X_err": [1, 0]}, "above zero.*row 0, column 1"),
        ({}, {"X_err": [1, -1]}, "negative or missing.*50 in column 1"),
        ({}, {"X_err": [1, 1, 1]}, "one for each column"),
        ({}, {"X_err": [1, np.inf]}, "column 1 has no values"),
    ],
)
def test_mistakes_are_named(settings, arguments, words):
    with pytest.raises(ValueError, match=words):
        SelfOrganizingMap(**settings).fit(blobs(50, 2), **arguments)


def test_places_off_the_grid_are_refused():
    model = SelfOrganizingMap((3, 2)).fit(blobs(50, 2))
    for places in ([[0, 2]], [[-1, 0]], [[0, 0, 0]]):
        with pytest.raises(ValueError, match="3 x 2 grid"):
            model.inverse_transform(places)


def test_predicts_redshifts_as_well_as_minisom(real_data):
    train, test = (
        np.loadtxt(real_data / f"catalogs/sdss_mgs_photoz.{part}") for part in ("train", "test")
    )
    colors, new_colors = train[:, 6:10], test[:, 6:10]
    model = SelfOrganizingMap((20, 20)).fit(colors)

    def scatter(labels, new_labels):
        redshifts = model.cell_statistic(train[:, 0], labels=labels).ravel()[new_labels]
        return np.sqrt(
            np.mean((np.nan_to_num(redshifts, nan=train[:, 0].mean()) - test[:, 0]) ** 2)
        )

    theirs = []
    for seed in range(3):
        peer = MiniSom(20, 20, 4, random_seed=seed)
        peer.pca_weights_init(colors)
        peer.train(colors, 20_000, random_order=True)
        prototypes = peer.get_weights().reshape(-1, 4)
        theirs.append(
            scatter(*(squares(X, prototypes).argmin(axis=1) for X in (colors, new_colors)))
        )
    assert scatter(model.labels_, model.predict(new_colors)) <= np.mean(theirs)
