"""The main job, through the command line and the function behind it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.table import MaskedColumn, Table
from numpy.testing import assert_allclose, assert_array_equal

import starfold
from starfold.cli import main
from starfold.data import DEMO_PATH
from starfold.io import read, write
from starfold.workflows import cluster_catalog

SPEED = u.mas / u.yr


def field(ra=120.0, dec=20.0):
    """Two clumps of 100 and 60 stars, the first at (ra, dec), then 500 field stars."""
    rng = np.random.default_rng(3)
    widths = np.array([0.1, 0.1, 0.05, 0.2, 0.2])
    clumps = [
        rng.normal([0, 0, 7, 20, -30], widths, (100, 5)),
        rng.normal([1, 1, 4, -15, 10], widths, (60, 5)),
        rng.uniform([-2, -2, 0, -20, -20], [2, 2, 3, 20, 20], (500, 5)),
    ]
    x, y, parallax, pmx, pmy = np.vstack(clumps).T
    frame = SkyCoord(ra, dec, unit="deg").skyoffset_frame()
    stars = SkyCoord(
        x * u.deg, y * u.deg, pm_lon_coslat=pmx * SPEED, pm_lat=pmy * SPEED, frame=frame
    ).icrs
    columns = [stars.ra.deg, stars.dec.deg, parallax, stars.pm_ra_cosdec, stars.pm_dec]
    return Table(columns, names=["ra", "dec", "parallax", "pmra", "pmdec"])


def assert_finds_clumps(labels):
    first, second = np.unique(labels[:100]), np.unique(labels[100:160])
    assert len(first) == len(second) == 1
    assert len({-1, *first, *second}) == 3
    assert np.isin(labels[160:], [*first, *second]).sum() < 10


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(field(), "stars.fits")
    return tmp_path


@pytest.mark.parametrize("center", [(120, 20), (0, -30), (0, 90), (77, -90)])
@pytest.mark.parametrize("columns", [None, "PMDEC,dec,parallax,RA,pmra"])
def test_clusters_are_whole_anywhere_on_the_sky(center, columns):
    table, summary, _ = cluster_catalog(field(*center), columns)
    assert_finds_clumps(table["cluster"].data)
    clump = summary[summary["cluster"] == table["cluster"][0]][0]
    mean = SkyCoord(clump["ra"], clump["dec"], unit="deg")
    assert mean.separation(SkyCoord(*center, unit="deg")).deg < 0.03
    assert np.hypot(clump["pmra"], clump["pmdec"]) == pytest.approx(np.hypot(20, 30), abs=0.1)
    assert clump["parallax"] == pytest.approx(7, abs=0.02)


def test_an_all_sky_sample_has_no_seam():
    table = field(0, 90)
    table[100:160] = field(359, -2)[100:160]
    rng = np.random.default_rng(4)
    table["ra"][160:] = rng.uniform(0, 360, 500)
    table["dec"][160:] = np.degrees(np.arcsin(rng.uniform(-1, 1, 500)))
    assert_finds_clumps(cluster_catalog(table).table["cluster"].data)


def test_ra_alone_has_no_seam():
    table, summary, _ = cluster_catalog(field(0, 0), "ra,parallax,pmra,pmdec")
    assert_finds_clumps(table["cluster"].data)
    assert abs((summary["ra"][summary["parallax"].argmax()] + 180) % 360 - 180) < 0.03


def test_units_and_containers_do_not_change_the_answer():
    table = field()
    expected = cluster_catalog(table)
    assert_array_equal(cluster_catalog(table.to_pandas()).table["cluster"], expected.model.labels_)
    table["ra"] = (table["ra"] * u.deg).to("hourangle")
    table["dec"] = (table["dec"] * u.deg).to("rad")
    result = cluster_catalog(table)
    assert_array_equal(result.table["cluster"], expected.table["cluster"])
    assert_allclose(result.summary["ra"], expected.summary["ra"])
    assert "cluster" not in table.colnames


@pytest.mark.parametrize("scale", [1e-17, 1e42])
def test_columns_without_spread_neither_break_nor_dominate(scale):
    table = field()
    table["flat"] = scale
    table["flag"] = scale * (np.arange(len(table)) > 600)
    with pytest.warns(UserWarning, match="'flat' is constant|most of column 'flag'") as notes:
        result = cluster_catalog(table, table.colnames)
    assert len(notes) == 2
    assert_finds_clumps(result.table["cluster"].data)


def test_a_labelled_table_can_be_clustered_again_and_stays_intact():
    first = cluster_catalog(field()).table
    with pytest.warns(UserWarning, match="is kept as|most of column"):
        second = cluster_catalog(first, "parallax,probability").table
    assert [column.name for column in first.itercols()][5:] == ["cluster", "probability"]
    assert second.colnames[5:] == ["cluster_input", "probability_input", "cluster", "probability"]
    assert_array_equal(second["cluster_input"], first["cluster"])


def test_dbscan_gives_members_probability_one():
    table = cluster_catalog(field(), method="dbscan").table
    assert_finds_clumps(table["cluster"].data)
    assert_array_equal(table["probability"], table["cluster"] >= 0)


@pytest.mark.parametrize("output", ["out.fits", "out.vot", "out.ecsv", "out.csv.gz"])
def test_output_holds_every_row_and_column(folder, capsys, output):
    table = field()
    table["Cluster"] = "mine"
    table["id"] = 5537738593028843009 + np.arange(len(table))
    table["parallax"] = MaskedColumn(table["parallax"], mask=np.arange(len(table)) == 200)
    table["pmra"][[300, 400]] = np.nan, np.inf
    write(table, "in.ecsv")
    assert main(["cluster", "in.ecsv", "-o", output]) == 0

    out = read(output)
    assert out.colnames == [*table.colnames[:5], "Cluster_input", "id", "cluster", "probability"]
    assert_array_equal(out["id"], table["id"])
    assert_finds_clumps(out["cluster"].filled(-1).data)
    for name in ("cluster", "probability"):
        assert np.flatnonzero(out[name].mask).tolist() == [200, 300, 400]
    printed = capsys.readouterr()
    assert "3 incomplete" in printed.out
    assert (
        printed.err == "starfold: note: the input's column 'Cluster' is kept as 'Cluster_input'\n"
    )


def test_finding_nothing_is_a_result(folder, capsys):
    command = (
        "cluster stars.fits --method DBSCAN --set eps=1e-6 min_samples=3 --plot a.svg -o a.csv"
    )
    assert main(command.split()) == 0
    printed = capsys.readouterr().out
    assert "dbscan (eps=1e-06, min_samples=3)" in printed
    assert "Clusters: 0" in printed
    assert set(read("a.csv")["cluster"]) == {-1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "FILE"),
        ("absent.csv", "absent.csv: No such file"),
        ("stars.fits --columns ra,paralax", "did you mean 'parallax'"),
        ("stars.fits --method optics", "hdbscan"),
        ("stars.fits --set min_sample=3", "did you mean 'min_samples'"),
        ("stars.fits --set min_samples", "KEY=VALUE"),
        ("stars.fits --set min_cluster_size=-3", "size"),
        ("stars.fits --set metric=haversine", "haversine"),
        ("stars.fits -o ./stars.fits --overwrite", "is the input"),
        ("stars.fits -o mine.csv", "--overwrite"),
        ("stars.fits -o nowhere/out.csv", "no folder"),
        ("stars.fits -o out.xlsx", ".ecsv"),
        ("stars.fits -o out.csv --plot figure.doc", ".png"),
        ("mine.csv --columns a", "no rows"),
    ],
)
def test_a_mistake_gives_one_line_and_touches_nothing(folder, capsys, arguments, message):
    Path("mine.csv").write_text("a,b\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(["cluster", *arguments.split()]) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.count("\n") == 1
    assert message in printed.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_format_that_cannot_hold_the_table_is_refused_before_the_fit(folder, capsys):
    write(Table({"spectrum": np.ones((3, 4))}), "spectra.fits")
    assert main(["cluster", "spectra.fits", "-o", "out.csv"]) == 2
    assert "cannot write out.csv" in capsys.readouterr().err


def test_ctrl_c_exits_quietly(folder, capsys, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr("starfold.workflows.cluster_catalog", interrupt)
    assert main(["cluster", "stars.fits"]) == 130
    assert capsys.readouterr() == ("", "")


def test_demo_finds_the_three_clusters_and_spares_existing_files(folder, capsys):
    Path("starfold-demo.png").write_text("mine")
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out
    assert Path("starfold-demo.png").read_text() == "mine"
    assert "starfold-demo-2.png" in printed
    assert Path("starfold-demo-2.png").stat().st_size > 10_000
    assert len(read("starfold-demo-2.csv")) == 4932
    for name, size, motion in [
        ("Hyades", 164, (106, -28)),
        ("Pleiades", 75, (20, -45)),
        ("Alpha Persei", 133, (23, -26)),
    ]:
        (row,) = (line.split() for line in printed.splitlines() if line.endswith(name))
        assert int(row[1]) == pytest.approx(size, rel=0.08)
        assert (float(row[6]), float(row[7])) == pytest.approx(motion, abs=1.5)


def test_demo_names_nothing_that_it_did_not_find(folder, capsys):
    assert main(["demo", "--columns", "hp_mag,b_v"]) == 0
    assert "Hyades" not in capsys.readouterr().out


def test_info(capsys):
    assert main(["info"]) == 0
    printed = capsys.readouterr().out
    assert starfold.__version__ in printed
    assert starfold._core.simd_level in printed


@pytest.mark.parametrize("arguments", ["--help", "--version", "cluster --help"])
def test_help_loads_no_numerical_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "starfold", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "starfold" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert not imported & {"numpy", "astropy", "sklearn", "matplotlib"}


def test_a_program_that_calls_main_keeps_arrow_and_pandas_together(tmp_path):
    script = """if True:
        import starfold.cli
        assert starfold.cli.main() == 0
        import pandas, pyarrow
        assert pyarrow.array(pandas.Series([1, float("nan")])).null_count == 1"""
    words = ["cluster", DEMO_PATH, "-o", tmp_path / "out.parquet"]
    subprocess.run([sys.executable, "-c", script, *words], check=True, capture_output=True)


def test_a_command_leaves_unused_libraries_until_they_are_asked_for(tmp_path):
    script = """if True:
        import contextlib, runpy, sys
        with contextlib.suppress(SystemExit):
            runpy.run_module("starfold", run_name="__main__", alter_sys=True)
        assert "sklearn" in sys.modules
        assert not {"pandas", "scipy.stats", "matplotlib"} & sys.modules.keys()
        import pandas, scipy.stats, sklearn.metrics
        assert sklearn.metrics.r2_score(pandas.Series([1, 2]), [1, 2]) == 1
        assert scipy.stats.norm.cdf(0) == 0.5"""
    words = ["cluster", DEMO_PATH, "-o", tmp_path / "out.parquet"]
    subprocess.run([sys.executable, "-c", script, *words], check=True, capture_output=True)
