"""Each method of `starfold cluster`, with its count, errors and weights."""

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from starfold import cluster_catalog, plot, sky
from starfold.cli import main
from starfold.io import read, write
from starfold.io.columns import column_values
from starfold.io.errors import correlations, error_values, find_errors

GROUPS = np.arange(600) % 4
SWEPT = ["kmeans", "minibatch", "fuzzy", "gmm", "xd", "agglomerative", "divisive"]


def catalogue():
    """Four groups in two colours, measured with errors."""
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.01, 0.05, (600, 2))
    truth = np.array([[0, 0], [1, 0.2], [0.1, 1], [1.2, 1.3]])[GROUPS] + rng.normal(
        0, 0.05, (600, 2)
    )
    return Table(np.hstack([rng.normal(truth, errors), errors]), names=["g", "r", "g_err", "e_r"])


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(arguments, table=None):
        write(catalogue() if table is None else table, "in.fits", overwrite=True)
        return main(f"cluster in.fits --columns g,r -o out.fits --overwrite {arguments}".split())

    return run


@pytest.mark.parametrize("method", [*SWEPT, "bgmm", "som --set n_clusters=4"])
def test_each_method_finds_the_groups_and_their_number(run, capsys, method):
    assert run(f"--method {method}") == 0
    printed, table = capsys.readouterr(), read("out.fits")
    assert adjusted_rand_score(GROUPS, table["cluster"]) == 1
    assert 0.5 < table["probability"].min() <= table["probability"].max() <= 1
    assert ("chosen from 1 to 12" in printed.out) == (method in SWEPT)
    assert ("Clusters: 4" in printed.out, printed.err) == (True, "")


@pytest.mark.parametrize("method", [*SWEPT, "K-Means", "GaussianMixture"])
def test_a_given_count_is_kept(run, capsys, method):
    assert run(f"--method {method} --set n_clusters=2") == 0
    assert set(read("out.fits")["cluster"]) == {0, 1}
    assert "chosen" not in capsys.readouterr().out


def test_a_map_a_threshold_and_a_background(run):
    assert run("--method som --set shape=3,4 topology=hexagonal --errors auto --plot map.png") == 0
    assert 8 <= read("out.fits")["cluster"].max() <= 11
    assert run("--method agglomerative --set distance_threshold=0.5 linkage=average") == 0
    assert adjusted_rand_score(GROUPS, read("out.fits")["cluster"]) == 1
    table = catalogue()
    table["g"][:5] = [3, -2, 2.5, -1.5, 4]
    assert run("--method gmm --set background=true n_components=4 n_init=5", table) == 0
    assert read("out.fits")[:5]["cluster", "probability"].as_array().tolist() == [(-1, 0)] * 5


@pytest.mark.parametrize("method", ["xd", "som"])
def test_methods_for_gaps_use_incomplete_rows(method):
    table = catalogue()
    table["g"][:4] = table["r"][0] = table["e_r"][7] = np.nan
    with pytest.warns(UserWarning, match="1 values of 'r' have no error"):
        labelled, summary, _ = cluster_catalog(
            table, "g,r", method=method, errors="g_err,e_r", n_clusters=4
        )
    assert labelled["cluster"].mask.nonzero()[0].tolist() == [0]
    assert labelled["cluster"][3] == labelled["cluster"][11]
    assert_allclose(sorted(summary["g"]), [0, 0.1, 1, 1.2], atol=0.03)


@pytest.mark.parametrize("method", ["gmm", "bgmm"])
@pytest.mark.parametrize("weight", [1 / 600, 1e4])
def test_the_unit_of_the_weights_does_not_matter(method, weight):
    table = catalogue()
    table["w"] = weight
    assert len(cluster_catalog(table, "g,r", method=method, weights="w").summary) == 4


def test_a_map_is_not_ruled_by_the_best_measured_column():
    table = catalogue()
    table["x"], table["x_err"] = np.random.default_rng(1).random(600), 1e-9
    labels = cluster_catalog(table, "g,r,x", method="som", errors="auto").table["cluster"]
    assert len(set(zip(labels, GROUPS, strict=True))) == len(set(labels))


def test_a_count_with_no_elbow_and_rows_with_gaps_are_reported(run, capsys):
    table = Table(np.random.default_rng(0).normal(size=(600, 2)), names=["g", "r"])
    assert run("--method kmeans", table) == 0
    assert "no count stands out" in capsys.readouterr().err
    table["g"][:200] = np.nan
    labelled, summary, _ = cluster_catalog(table, "g,r", method="som", n_clusters=2)
    legend = [text.get_text() for text in plot.cluster_panels(labelled, "g,r").legends[0].texts]
    assert legend == [f"cluster {row['cluster']} ({row['n_members']})" for row in summary]


def test_weights_decide_which_rows_count(run):
    table = catalogue()
    table["W"] = np.where(GROUPS == 3, 0, 2.0)
    table["W"][0] = np.nan
    assert run("--method kmeans --weights w", table) == 0
    assert read("out.fits")["cluster"].max() == 2
    assert read("out.fits")["cluster"].mask.sum() == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--method kmeans --errors auto", "kmeans takes no errors"),
        ("--method divisive --weights g_err", "divisive takes no weights"),
        ("--method kmeans --weights g", "column 'g' has a negative weight"),
        ("--method xd --errors g_err", "an error column for each of g, r"),
        ("--method xd --errors g,r", "an error cannot be negative"),
        ("--method xd --columns g_err,e_r", "found no error column, such as g_err_error"),
        ("--method som --set shape=3x4", "shape must be (rows, columns)"),
        ("--method kmeans --set n_clusters=601", "n_clusters=601"),
    ],
)
def test_mistakes_are_named(run, capsys, arguments, words):
    assert run(arguments) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize("dec", [10, 88.5])
def test_correlated_errors_are_turned_and_scaled_with_the_motions(dec):
    """Errors far wider than the cluster come off again, even where north turns across the field."""
    rng, rows = np.random.default_rng(0), 20_000
    noise = rng.multivariate_normal([0, 0], [[4, 1.6], [1.6, 1]], rows)
    table = Table(
        {
            "RA_ICRS": rng.uniform(0, 90 if dec > 80 else 2, rows),
            "DE_ICRS": rng.normal(dec, 0.2, rows),
        }
    )
    table["pmRA"], table["pmDE"] = (rng.normal(0, 0.5, (rows, 2)) + noise).T * u.mas / u.yr
    table["e_RA_ICRS"] = table["e_DE_ICRS"] = 0.02
    table["e_pmRA"], table["e_pmDE"], table["pmRApmDEcor"] = 0.002 * u.arcsec / u.yr, 1.0, 0.8
    model = cluster_catalog(table, "ra,dec,pmra,pmdec", method="xd", n_clusters=1).model
    position = table["RA_ICRS"], table["DE_ICRS"]
    motions = sky.recenter_motion(
        *position, table["pmRA"].value, table["pmDE"].value, sky.mean_position(*position)
    )
    scales = np.ptp(np.percentile(motions, [25, 75], axis=1), axis=0)
    assert_allclose(
        model.covariances_[0, 2:, 2:] * np.outer(scales, scales), 0.25 * np.eye(2), atol=0.06
    )


def test_gaias_errors_and_correlations_are_found(real_data):
    table = read(real_data / "gaia/ngc2323_field.fits")
    names = ["ra", "dec", "parallax", "pmra", "pmdec"]
    errors = error_values(table, find_errors(table, names))
    assert_allclose(errors["dec"] * 3.6e6, table["dec_error"], rtol=1e-6)
    assert_array_equal(errors["pmra"], column_values(table, ["pmra_error"])["pmra_error"])
    assert len(correlations(table, names)) == 10

    summary = cluster_catalog(table, method="xd", n_clusters=12).summary
    motions = np.column_stack([summary["parallax"], summary["pmra"], summary["pmdec"]])
    cluster = summary[np.abs(motions - [1.00, -0.76, -0.60]).max(axis=1) < 0.1]
    assert 700 < cluster["n_members"].sum() < 950
