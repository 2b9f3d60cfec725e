"""The default of `starfold cluster`, on simulated fields."""

from pathlib import Path

import numpy as np
import pytest
from astropy import units as u
from astropy.table import Table
from numpy.testing import assert_allclose, assert_array_equal

import starfold
from bench import recovery
from bench.star_fields import EMPTY_FIELDS, as_catalog, observed, open_cluster
from starfold.cli import main


def field_with_cluster(members=150, field=4000, seed=0):
    rng = np.random.default_rng(seed)
    stars = EMPTY_FIELDS["discs, halo and dust"](4000, rng)
    return observed(np.vstack([open_cluster(stars, members, rng), stars[:field]]), rng)


def finder(**settings):
    defaults = {"cluster_selection_method": "significance", "position_columns": [0, 1]}
    return starfold.HDBSCAN(20, 11, **defaults | settings)


@pytest.mark.parametrize("kind", EMPTY_FIELDS)
def test_fields_without_clusters_seldom_yield_any(kind):
    assert len(recovery.false_alarms(kind, 500, 30) + recovery.false_alarms(kind, 4000, 10)) <= 1


def test_clusters_of_fifty_stars_are_complete_and_pure():
    rng = np.random.default_rng(0)
    field = EMPTY_FIELDS["discs, halo and dust"](8000, rng)
    completeness, purity = np.transpose([recovery.recover(field, 50, rng) for _ in range(15)])
    assert completeness.mean() > 0.9
    assert np.nanmean(purity) > 0.8


@pytest.mark.parametrize("field", [0, 30, 300])
def test_a_cluster_that_dominates_is_found_in_one_piece(field):
    labels = starfold.cluster_catalog(as_catalog(field_with_cluster(600, field)[0])).model.labels_
    assert labels.max() == 0
    assert np.mean(labels[:600] == 0) > 0.95
    assert np.sum(labels[600:] == 0) <= 0.1 * field


def clump(rng, count, center, widths=(0.1, 0.1, 0.04, 0.1, 0.1)):
    return rng.normal(center, widths, (count, 5))


def sizes_found(*groups):
    return starfold.cluster_catalog(as_catalog(np.vstack(groups))).summary["n_members"].tolist()


def test_neighbours_come_apart_with_or_without_a_field():
    rng = np.random.default_rng(0)
    field, narrow = EMPTY_FIELDS["discs, halo and dust"](3000, rng), (0.04, 0.04, 0.04, 0.1, 0.1)
    twins = (
        clump(rng, 300, [-0.25, 0, 1, -1, -1], narrow),
        clump(rng, 200, [0.25, 0, 1, -1, -1], narrow),
    )
    assert sizes_found(*twins, field) == pytest.approx([300, 200], rel=0.05)
    assert sizes_found(twins[0], clump(rng, 200, [0.25, 0, 2, 5, 3])) == [300, 200]


def test_faint_members_belong_with_the_bright_ones():
    rng = np.random.default_rng(0)
    bright, faint = (
        clump(rng, n, [0, 0, 1, -1, -1], [0.1, 0.1, e, e, e]) for n, e in [(300, 0.03), (700, 0.4)]
    )
    field = EMPTY_FIELDS["discs, halo and dust"](5000, rng)
    assert sizes_found(bright, faint, field) == pytest.approx([1000], rel=0.15)


def test_gravity_tells_a_lone_cluster_from_a_box_or_a_hot_population():
    rng = np.random.default_rng(0)
    members = clump(rng, 300, [0, 0, 1, -1, -1])
    members[:, :2] = rng.uniform(-0.1, 0.1, (300, 2))
    assert sizes_found(members) == [300]
    assert (
        sizes_found(rng.uniform([0, 0, 0.9, -1.2, -1.2], [1, 1, 1.1, -0.8, -0.8], (1000, 5))) == []
    )
    assert sizes_found(clump(rng, 1000, [0, 0, 1, -1, -1], [0.3, 0.3, 0.3, 5, 5])) == []


def test_quasars_are_not_a_cluster():
    rng = np.random.default_rng(0)
    field = EMPTY_FIELDS["discs, halo and dust"](6000, rng) * [1, 1, 3, 3, 3]
    field[:400, 2:] = rng.normal(0, 0.3, (400, 3))
    assert sizes_found(field) == []


def test_rounded_values_are_not_clusters():
    stars = EMPTY_FIELDS["discs, halo and dust"](8000, np.random.default_rng(0))
    stars[:, 2:] = stars[:, 2:].round()
    assert not len(starfold.cluster_catalog(as_catalog(stars)).summary)


@pytest.mark.parametrize("columns", [None, "parallax,pmra,pmdec", "pmdec,ra,pmra,dec"])
def test_any_astrometric_columns_will_do(columns):
    table, summary, _ = starfold.cluster_catalog(as_catalog(field_with_cluster(400)[0]), columns)
    assert len(summary) == 1
    assert summary["significance"][0] > 8
    assert np.mean(table["cluster"][:400] == 0) > 0.85


def test_a_catalogue_of_the_whole_sky_yields_its_cluster():
    rng = np.random.default_rng(0)
    stars = field_with_cluster()[0]
    stars[:150, :2] *= 10
    stars[150:, 0] = rng.uniform(0, 360, 4000)
    stars[150:, 1] = np.degrees(np.arcsin(rng.uniform(-1, 1, 4000)))
    labels = starfold.cluster_catalog(as_catalog(stars)).model.labels_
    assert labels.max() == 0
    assert np.mean(labels[:150] == 0) > 0.9 > 0.01 > np.mean(labels[150:] == 0)


@pytest.mark.kernels
def test_order_threads_and_units_change_nothing():
    X = field_with_cluster()[0]
    model, order = finder().fit(X), np.random.default_rng(0).permutation(len(X))
    assert np.mean(model.labels_[:150] == 0) > 0.9
    shuffled = finder(n_jobs=1).fit(X[order])
    assert_array_equal(shuffled.probabilities_, model.probabilities_[order])
    assert_array_equal(shuffled.cluster_significance_, model.cluster_significance_)
    for moved in (X * 1e-17, X * 1e42, X + 2.4e6):
        assert_allclose(finder().fit(moved).probabilities_, model.probabilities_, atol=0.02)


def test_new_stars_are_placed_by_the_profiles(tmp_path):
    X = field_with_cluster(300)[0]
    model = finder(position_columns=["RA", "dec"]).fit(Table(as_catalog(X[::2])))
    starfold.save(model, tmp_path / "model.npz")
    labels, chances = starfold.load(tmp_path / "model.npz").predict(X, return_probability=True)
    assert_array_equal(labels[::2], model.labels_)
    assert_array_equal(chances[::2], model.probabilities_)
    assert np.mean(labels[1:300:2] == 0) > 0.9 > 0.01 > np.mean(labels[301::2] == 0)
    assert model.predict(X[1:2], return_probability=True)[1] == chances[1]


@pytest.mark.parametrize("rows", [11, 12, 40, 300])
@pytest.mark.parametrize("kind", ["identical", "constant column", "twins", "far row"])
def test_degenerate_fields_give_finite_answers(rows, kind):
    X = np.random.default_rng(rows).normal(size=(rows, 5))
    X = {
        "identical": X * 0 + 3,
        "constant column": X * [1, 1, 0, 1, 1],
        "twins": X[np.arange(rows) % 2],
        "far row": np.vstack([X[1:], np.full(5, 1e100)]),
    }[kind]
    model = finder().fit(X)
    assert np.isfinite(model.probabilities_).all()
    assert np.isfinite(model.cluster_significance_).all()
    assert_array_equal(model.predict(X), model.labels_)


def test_resampled_probabilities_are_calibrated():
    table = recovery.reliability(6, 12, np.random.default_rng(0))["resampled_probability"]
    stars, given, members = table.T
    assert np.all(np.abs(given - members) < 0.1 + 1.5 / np.sqrt(stars.clip(1)))
    assert stars @ given == pytest.approx(stars @ members, rel=0.05)


def test_resampling_follows_correlated_errors():
    # The last row is 2 from a line of points: errors along the line never take it there.
    line = np.linspace(-9, 9, 400)[:, None] * [1, 1]
    X = np.vstack([line, [[np.sqrt(2), -np.sqrt(2)]]])
    model = starfold.DBSCAN(0.5).fit(X)
    chances = {}
    for sign in (1, -1):
        covariances = np.zeros((len(X), 2, 2))
        covariances[-1] = [[2, 2 * sign], [2 * sign, 2]]
        result = starfold.resample_membership(
            model, X, X_cov=covariances, n_runs=300, random_state=0
        )
        chances[sign] = result.probabilities[-1]
    assert chances[1] == 0
    assert chances[-1] == pytest.approx(0.121, abs=0.05)  # A Gaussian's mass from 0.75 to 1.25.


def test_resampling_matches_clusters_whose_numbers_change():
    X = np.random.default_rng(0).normal(size=(90, 2)) + 20 * (np.arange(90) % 3)[:, None]
    model = starfold.KMeans(3, n_init=5).fit(X)
    result = starfold.resample_membership(model, X, X_err=0.1, n_runs=10, random_state=0)
    assert_array_equal(result.labels, model.labels_)
    assert_array_equal(result.probabilities, 1)
    assert_array_equal(result.recovery, 1)


def test_resampling_keeps_the_names_and_units_that_parameters_refer_to():
    stars = Table(as_catalog(field_with_cluster()[0]))
    model = finder(position_columns=["ra", "dec"]).fit(stars)
    result = starfold.resample_membership(model, stars, X_err=1e-3, n_runs=2, random_state=0)
    assert result.recovery.tolist() == [1]
    X = [[0], [1], [2], [900]] * u.arcsec
    model = starfold.DBSCAN(0.1 * u.arcmin, min_samples=3).fit(X)
    result = starfold.resample_membership(model, X, X_err=0.01, n_runs=2, random_state=0)
    assert result.probabilities.tolist() == [1, 1, 1, 0]


def test_the_command_resamples_within_the_files_errors(tmp_path, capsys):
    stars, errors = field_with_cluster()
    table = Table(as_catalog(stars))
    table.write(tmp_path / "bare.fits")
    assert main(["cluster", str(tmp_path / "bare.fits"), "--resample"]) == 2
    assert "error" in capsys.readouterr().err
    table.update({f"{name}_error": cells for name, cells in as_catalog(errors).items()})
    table.write(tmp_path / "in.fits")
    command = [
        "cluster",
        str(tmp_path / "in.fits"),
        "--resample",
        "5",
        "-o",
        str(tmp_path / "out.fits"),
    ]
    assert main(command) == 0
    assert "significance recovery" in capsys.readouterr().out
    result = starfold.read(tmp_path / "out.fits")
    assert result["resampled_probability"][:150].mean() > 0.85
    assert np.mean(result["resampled_cluster"][:150] == 0) > 0.9


def test_a_stored_model_places_stars_as_it_did():
    model = starfold.load(Path(__file__).with_name("stored_models") / "format1_star_clusters.npz")
    labels, chances = model.predict(model._points, return_probability=True)
    assert np.sum(labels[:40] == 0) >= 38
    assert_array_equal(labels, model.labels_)
    assert_allclose(chances, model.probabilities_, rtol=1e-9)


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        ("a cusp of far stars", 11779),
        ("discs, halo and dust", 11251),
        ("discs, halo and dust", 10997),
    ],
)
def test_a_rare_lump_of_the_field_is_at_most_marginal(kind, seed):
    """Each is the worst of 2,000 fields, and has the evidence of over 6 standard deviations."""
    field = EMPTY_FIELDS[kind](1000, np.random.default_rng(seed))
    summary = starfold.cluster_catalog(as_catalog(field), significance_level=0.1).summary
    assert max(summary["significance"], default=0) < 3.3


def test_the_field_between_dark_clouds_is_no_cluster():
    """Before the clouds there are only near, fast stars, so the far ones seem to gather."""
    rng = np.random.default_rng(0)
    sky, distance = rng.uniform(-1, 1, (6000, 2)), rng.gamma(3, 0.9, 6000)
    is_hidden = np.hypot(*sky.T) > rng.normal(0.9, 0.15, 6000)
    distance[is_hidden] = 0.5 * rng.random(is_hidden.sum()) ** (1 / 3)
    motions = np.column_stack([np.ones(6000), rng.normal(0, 6, (6000, 2))]) / distance[:, None]
    assert sizes_found(np.hstack([sky, motions])) == []
