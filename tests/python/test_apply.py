"""`--save` and `starfold apply`."""

import astropy.units as u
import numpy as np
import pytest
from astropy.table import Table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import starfold
from starfold import apply_model
from starfold.cli import main
from starfold.data import demo_sample
from starfold.io import read, write

GROUPS = np.arange(400) % 2


def run(command):
    return main(command.split())


def catalogue():
    rng = np.random.default_rng(0)
    table = Table(rng.normal(9 * GROUPS[:, None], 1, (400, 3)), names=["a", "b", "c"])
    table["a"].unit = u.km
    table["a_err"], table["b_err"], table["c_err"], table["w"] = rng.uniform(0.1, 0.3, (4, 400))
    table["b"][5] = table["w"][6] = np.nan
    return table


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(catalogue(), "in.fits")
    grid = np.linspace(-1, 1, 40)
    flux = 2 + GROUPS[:, None] * grid + np.random.default_rng(0).normal(0, 0.05, (400, 40))
    np.savez("in.npz", flux=flux)


@pytest.mark.parametrize(
    "command",
    [
        "cluster in.fits --columns a,b,c",
        "cluster in.fits --columns a,b,c --method kmeans --weights w --scale zscore --clip 3",
        "cluster in.fits --columns a,b,c --method xd --set n_clusters=2",
        "cluster in.fits --columns a,b,c --method som --errors auto --scale errors",
        "cluster in.fits --columns a,b,c --embed umap --set embed.n_epochs=20",
        "cluster in.npz --embed pca --normalize --method gmm --set n_clusters=2",
        "embed in.fits --columns a,b,c --errors auto",
        "embed in.npz --method tsne --set max_iter=250",
        "outliers in.fits",
        "outliers in.fits --method lof --embed pca",
        "outliers in.npz --scale zscore",
    ],
)
def test_the_fitted_file_gets_its_results_again(command):
    assert run(f"{command} -o first.fits --save model.npz") == 0
    assert run(f"apply model.npz {command.split()[1]} -o again.fits") == 0
    first, again = read("first.fits"), read("again.fits")
    assert again.colnames == first.colnames
    for name in first.colnames:
        assert_array_equal(np.ma.getmaskarray(again[name]), np.ma.getmaskarray(first[name]))
        assert_array_equal(np.ma.filled(again[name], 0), np.ma.filled(first[name], 0))


def test_spectra_cluster_in_a_map():
    assert run("cluster in.npz --embed pca --method kmeans -o out.csv --plot out.png") == 0
    labels = read("out.csv")["cluster"]
    assert_array_equal(labels != labels[0], GROUPS)


def test_other_names_units_and_gaps_are_prepared_the_same_way():
    stars = demo_sample()
    result = starfold.embed_catalog(stars, method="ipca")
    new = stars[:50]["pmdec", "pmra"]
    new["RA_ICRS"], new["DEC"] = stars["ra"][:50].to("rad"), stars["dec"][:50]
    new["Plx"] = stars["parallax"][:50].astype(float).to("arcsec")
    new["Plx"][3] = np.nan
    places = apply_model(result.recipe, new)["embed_1"]
    assert np.flatnonzero(places.mask).tolist() == [3]
    assert_allclose(places[4:], result.table["embed_1"][4:50], atol=1e-4)
    new["DEC"] = -new["DEC"] - 40 * (new["DEC"] < 30)
    with pytest.warns(UserWarning, match="outside the field"):
        apply_model(result.recipe, new)


@pytest.mark.parametrize(
    ("model", "column", "expected"),
    [
        (starfold.KMeans(2, random_state=0), "cluster", lambda model, X: model.predict(X)),
        (starfold.HDBSCAN(20), "cluster", lambda model, X: model.labels_),
        (starfold.IsolationForest(), "is_outlier", lambda model, X: model.predict(X) < 0),
        (
            make_pipeline(starfold.ColumnScaler(), starfold.PCA(2)),
            "embed_2",
            lambda model, X: model.transform(X)[:, 1],
        ),
    ],
)
def test_a_plain_estimator_finds_its_columns(model, column, expected):
    fitted = catalogue()[10:]["a", "b", "c"]
    starfold.save(model.fit(fitted), "model.npz")
    write(Table({"C": fitted["c"], "A": fitted["a"].to("m"), "b": fitted["b"]}), "new.fits")
    assert run("apply model.npz new.fits -o out.fits") == 0
    assert_allclose(
        read("out.fits")[column],
        expected(model, fitted),
        atol=1e-9,
    )


def test_a_regressor_gives_a_prediction():
    fitted = catalogue()[10:]["a", "c"]
    target = 3 * fitted["a"].value + fitted["c"].value
    model = starfold.SymbolicRegressor(max_evaluations=2000, random_state=0).fit(fitted, target)
    assert_allclose(apply_model(model, fitted["c", "a"])["prediction"], model.predict(fitted))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("in.fits in.fits", "not a starfold model"),
        ("job.npz in.npz", "there is no column 'a'"),
        ("job.npz in.fits --columns a,b", "finds its columns by name"),
        ("job.npz in.fits -o job.npz --overwrite", "is the input"),
        ("bare.npz in.fits", "give them with --columns"),
        ("bare.npz in.fits --columns a", "a row has 1 values, but the model takes 2"),
        ("unfitted.npz in.fits", "not fitted"),
    ],
)
def test_a_mistake_gives_one_line(capsys, arguments, words):
    starfold.save(starfold.embed_catalog(catalogue(), "a,b").recipe, "job.npz")
    starfold.save(starfold.KMeans(2).fit(np.eye(2)), "bare.npz")
    starfold.save(starfold.KMeans(2), "unfitted.npz")
    assert run(f"apply {arguments}") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


def test_the_fitted_sentinels_are_missing_in_a_later_file():
    table = catalogue()
    table["a"][0], table["b"][1], table["c"][2] = 0, 77, 99.99
    write(table, "all.fits")
    write(table[:4], "few.fits")
    assert (
        run("outliers all.fits --columns a,b,c --method lof --save m --missing a=0 --missing 77")
        == 0
    )
    assert run("apply m few.fits -o out.fits") == 0
    assert read("out.fits")["outlier_score"].mask.tolist() == [True, True, True, False]
    assert apply_model("m", given := table[:4])["outlier_score"].mask.sum() == 3
    assert given["a"].tolist()[0] == 0


def test_a_model_must_begin_with_one_of_ours():
    rows = catalogue()["a", "c"].to_pandas()
    with pytest.raises(TypeError, match="StandardScaler does not record"):
        apply_model(make_pipeline(StandardScaler(), starfold.PCA(1)).fit(rows), rows)
