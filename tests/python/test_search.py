"""Whole searches of simulated and real skies, on worker processes."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import astropy_healpix as healpix
import numpy as np
import psutil
import pytest
from astropy import units
from astropy.table import MaskedColumn, Table

import starfold
from bench.search import matches
from bench.simulated_sky import FIRST_ID, cluster_at, field_stars, galaxy, sites
from bench.star_fields import as_catalog
from starfold.cli import main
from starfold.io import provenance, write

TILE_SIZE, MEMBERS = 1300, 60


def as_table(*groups):
    stars = np.vstack(groups)
    return Table({"source_id": FIRST_ID + np.arange(len(stars))} | as_catalog(stars))


def patch(count, rng, half_width=2):
    """Around a corner of four base pixels."""
    return field_stars(*rng.uniform(-half_width, half_width, (2, count)) + np.c_[[45, 0]], rng)


def assert_same(result, expected):
    for table, other in zip(result, expected, strict=True):
        for name in other.colnames:
            np.testing.assert_array_equal(table[name], other[name])


def read_tables(folder):
    return [starfold.read(folder / f"{name}.parquet") for name in ("clusters", "members")]


def wait_for_tiles(folder, is_running):
    while len(tiles := list(folder.glob("*.tiles/*/tile-*"))) < 5:
        assert is_running()
        time.sleep(0.01)
    return tiles


@pytest.fixture(scope="module")
def survey(tmp_path_factory, _cluster_client):
    """A folder of files in no order, its table, the clusters' count, and its search."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("sky")
    centers = np.vstack(list(sites(10, rng).values()))
    clusters = [cluster_at(center, MEMBERS, rng) for center in centers]
    clusters.append(cluster_at(np.array([135.0, 0]), MEMBERS, rng, closer=12))
    table = as_table(*clusters, galaxy(25_000, rng))
    for number, rows in enumerate(np.array_split(rng.permutation(len(table)), 3)):
        write(table[rows], folder / f"{number}.parquet")
    result = starfold.search_catalog(folder, tile_size=TILE_SIZE, client=_cluster_client)
    return folder, table, len(clusters), result


@pytest.fixture
def field(tmp_path):
    rng, path = np.random.default_rng(1), tmp_path / "sky/field.fits"
    path.parent.mkdir()
    write(as_table(cluster_at(np.array([45.0, 0]), MEMBERS, rng), patch(600, rng)), path)
    return path


def test_clusters_on_edges_and_poles_are_reported_once(survey):
    _, table, count, (clusters, members) = survey
    numbers, labels = members["source_id"] - FIRST_ID, np.asarray(members["cluster"])
    found = [matches(labels, numbers // MEMBERS == i).tolist() for i in range(count)]
    assert sorted(found) == [[label] for label in range(count)]
    assert len(clusters) == count < len(set(numbers)) == len(members)
    assert np.bincount(numbers // MEMBERS)[:count].min() > 0.85 * MEMBERS
    np.testing.assert_array_equal(members["pmra"], table["pmra"][numbers])
    np.testing.assert_array_equal(clusters["n_members"], np.bincount(labels))
    assert provenance(clusters)["tiles"] > 48


def test_the_layout_of_the_files_changes_nothing(survey, client, tmp_path):
    """A HATS collection, with a margin, repeats, gaps and other spellings."""
    _, table, _, expected = survey
    pixels = healpix.lonlat_to_healpix(
        *(table[c] * units.deg for c in ("ra", "dec")), 1, False, "nested"
    )
    (tmp_path / "collection.properties").write_text("hats_primary_table_url=gaia\n")
    margin = as_table(cluster_at(np.array([10.0, 10]), 99, np.random.default_rng(0)))
    gaps = Table(margin, masked=True)
    gaps["parallax"] = MaskedColumn(margin["parallax"], mask=True)
    leaves = [("gaia", i, table[pixels == i]) for i in range(12)]
    leaves += [("gaia", 12, table[:200]), ("gaia", 13, gaps), ("margin", 0, margin)]
    for name, pixel, rows in leaves:
        (folder := tmp_path / name / "dataset/Norder=0/Dir=0").mkdir(parents=True, exist_ok=True)
        names = [name.upper() if pixel else name for name in rows.colnames]
        write(Table(rows, names=names), folder / f"Npix={pixel}.parquet")
    assert_same(starfold.search_catalog(tmp_path, tile_size=TILE_SIZE), expected)


def test_a_killed_worker_changes_nothing(survey, client, tmp_path):
    folder, *_, expected = survey
    victim = psutil.Process(min(client.run(os.getpid).values()))
    with ThreadPoolExecutor() as pool:
        run = pool.submit(
            starfold.search_catalog, folder, tmp_path, tile_size=TILE_SIZE, client=client
        )
        wait_for_tiles(tmp_path, run.running)
        victim.kill()
        assert run.running()
    assert_same(run.result(), expected)


def test_a_killed_run_resumes(survey, client, tmp_path, capsys):
    folder, _, count, expected = survey
    command = [
        "search",
        str(folder),
        "-o",
        str(out := tmp_path / "out"),
        f"--tile-size={TILE_SIZE}",
    ]
    started = [sys.executable, "-m", "starfold", *command, "--workers=1"]
    with subprocess.Popen(started, stderr=subprocess.PIPE) as run:
        kept = {
            tile: tile.stat().st_mtime_ns for tile in wait_for_tiles(out, lambda: not run.poll())
        }
        run.kill()
        assert b"Tiles" in run.communicate()[1]  # Its worker holds the pipe until it ends too.
    assert not (out / "clusters.parquet").exists()
    assert main([*command, "--scheduler", client.scheduler.address]) == 0
    assert f"Clusters: {count} of" in capsys.readouterr().out
    assert kept == {tile: tile.stat().st_mtime_ns for tile in kept}
    assert_same(read_tables(out), expected)
    assert not list(out.rglob("*.npy"))


def test_a_run_that_was_stopped_among_its_input_resumes(field, client, monkeypatch):
    def stop(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("starfold.distributed.search._sweep.unsettled", stop)
    with pytest.raises(KeyboardInterrupt):
        starfold.search_catalog(field.parent, field.parent / "found.fits")
    monkeypatch.undo()
    assert len(starfold.search_catalog(field.parent, field.parent / "found.fits").clusters) == 1


def test_changes_are_noticed_and_nothing_else_is_lost(field, client):
    folder, out = field.parent, field.parent / "found.fits"
    first = starfold.search_catalog(folder, out)
    assert len(first.clusters) == 1
    assert_same([starfold.read(out), starfold.read(folder / "found_members.fits")], first)
    assert_same(starfold.search_catalog(folder, out), first)  # Its tables are not stars.
    (notes := folder / "found.fits.tiles/notes.txt").write_text("mine")

    with pytest.raises(FileExistsError, match="changed in its parameters"):
        starfold.search_catalog(folder, out, min_cluster_size=30)
    with pytest.raises(FileExistsError, match="changed in its missing"):
        starfold.search_catalog(folder, out, missing=0)
    with pytest.raises(ValueError, match="is the input"):
        starfold.search_catalog(folder, field, overwrite=True)
    write(first.clusters["ra", "dec"], out, overwrite=True)
    with pytest.raises(FileExistsError, match="exists"):
        starfold.search_catalog(field, out)

    write(starfold.read(field)[MEMBERS:], field, overwrite=True)
    with pytest.warns(UserWarning, match="changed in its input"):
        clusters, members = starfold.search_catalog(field, out, overwrite=True)
    assert len(clusters) == len(members) == len(starfold.read(out)) == 0
    assert members.colnames == first.members.colnames
    assert notes.exists()
    assert len(list(notes.parent.iterdir())) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--fdr 5", "fdr must be"),
        ("--tile-size 3", "tile_size must be"),
        ("--workers 0", "workers must be"),
        ("--columns pmra,pmdec", "ra and dec"),
        ("--set min_size=5", "did you mean"),
        ("--set significance_level=2", "significance_level must be"),
        ("--set cluster_selection_method=eom", "significance"),
        ("-o found.txt", "end its name"),
        ("-o absent/found.fits", "no folder"),
    ],
)
def test_mistakes_come_before_the_work(field, options, message, monkeypatch, capsys):
    monkeypatch.chdir(field.parent)
    assert main(["search", str(field), "-o", "out", *options.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert os.listdir() == [field.name]


def test_skies_without_clusters_give_none(client, tmp_path):
    rng = np.random.default_rng(2)
    stars = galaxy(400_000, rng)
    ra, dec = stars.T[:2]
    skies = {
        "whole": stars[:12_000],
        "sliver": stars[abs(dec - 0.1) < 0.5],
        "cut-outs": stars[(ra < 130) & (ra % 20 < 3) & (dec % 20 < 3) & (abs(dec) < 30)],
        "dense": patch(12_000, rng, 0.5),
    }
    for name, rows in skies.items():
        write(as_table(rows), path := tmp_path / f"{name}.parquet")
        assert not len(starfold.search_catalog(path, tile_size=TILE_SIZE).clusters), name


def test_a_cluster_that_fills_many_tiles_is_one(client, tmp_path):
    rng = np.random.default_rng(3)
    globular = cluster_at(np.array([45.0, 0]), 3000, rng)
    write(as_table(globular, patch(1500, rng)), path := tmp_path / "sky.parquet")
    clusters, members = starfold.search_catalog(path, tile_size=400)
    assert len(clusters) == 1
    assert provenance(clusters)["recentered"] > 0
    assert np.count_nonzero(members["source_id"] < FIRST_ID + 3000) > 2900


def test_real_fields_give_what_each_does_alone(client, real_data):
    files = [real_data / "gaia" / name for name in ("ngc2323_field.fits", "ngc2477_field.csv")]
    alone = [starfold.cluster_catalog(starfold.read(file)).summary for file in files]
    clusters, members = starfold.search_catalog(files)
    assert sorted(clusters["n_members"]) == sorted(n for own in alone for n in own["n_members"])
    assert {name for file in files for name in starfold.read(file).colnames} < {*members.colnames}
