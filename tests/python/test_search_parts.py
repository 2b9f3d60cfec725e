"""The tiles, the sorted stars and the merging of a search, against obvious versions."""

from types import SimpleNamespace

import numpy as np
import pytest
from astropy.table import Table
from scipy import stats

from bench.simulated_sky import galaxy, sites
from bench.star_fields import as_catalog
from starfold import sky
from starfold.distributed.search import _stars
from starfold.distributed.search._fields import NARROWEST, Field, coarsened, keys_of, plan_tiles
from starfold.distributed.search._merge import q_values, share_out, unsettled, without_repeats
from starfold.distributed.search._source import Source
from starfold.distributed.search._views import View
from starfold.io import write


def holds(field, keys):
    return field.ranges().searchsorted(keys, "right") % 2 == 1


def view(rows, significance, pixel=0, is_settled=True, probability=0.9):
    field, rows = Field(0, 1, pixel, 3, 1), np.array(rows)
    chances = np.full(len(rows), probability)
    return View(field, significance, (rows[0], 0), 1, is_settled, rows, chances)


@pytest.mark.parametrize("level", [1, 4, 8])
def test_margins_surround_poles_seams_and_corners(level):
    rng, cell = np.random.default_rng(0), 58.6 / 2 ** (level + 3)
    for center in np.vstack(list(sites(10, rng).values())):
        tile = Field(0, level, int(coarsened(keys_of(*center), level)), 3, 1)
        around = sky.position_vectors(*center) + rng.normal(0, np.radians(cell), (500, 3))
        ra, dec = sky.position_angles(around)
        lost = sky.separation(ra, dec, center)[~holds(tile, keys_of(ra, dec))].min(initial=np.inf)
        assert lost > max(0.6 * cell, tile.clearance(center) - 0.6 * cell)


def test_tiles_cover_the_stars_and_a_crowded_cluster_splits_none():
    keys = keys_of(*galaxy(200_000, np.random.default_rng(0)).T[:2])
    census = np.bincount(coarsened(keys, NARROWEST), minlength=12 * 4**NARROWEST)[None]
    tiles = plan_tiles(census, 3000, 20)
    owners = sum(coarsened(keys[::20], tile.level) == tile.pixel for tile in tiles)
    assert (owners == 1).all()
    sizes = [np.diff(np.sort(keys).searchsorted(t.ranges()))[::2].sum() for t in tiles[::10]]
    assert 500 < min(sizes) < max(sizes) < 6000
    census[0, 5000] += 8000
    assert len(plan_tiles(census, 3000, 20)) == len(tiles)
    census[0, 5000] += 10**8
    assert len(tiles) < len(plan_tiles(census, 3000, 20)) < len(tiles) + 150


def test_files_in_no_order_are_merged_so_that_a_field_reads_few(tmp_path, monkeypatch):
    stars, tasks = galaxy(20_000, np.random.default_rng(0)), SimpleNamespace()
    tasks.map = lambda _, work, items: map(work, items)
    files = [tmp_path / f"{number}.parquet" for number in range(20)]
    for file, rows in zip(files, np.split(stars, 20), strict=True):
        write(Table(as_catalog(rows)), file)
    for name, value in {"FAN_IN": 4, "PART_ROWS": 512, "_MARKS_A_PART": 16}.items():
        monkeypatch.setattr(_stars, name, value)
    source = Source(files, None, None)
    _stars.sort_stars(source, source.pieces(tasks), tmp_path, tasks)
    field = Field(1, 1, 17, 3, 1)
    for layer, least in enumerate([-np.inf, 1.5]):
        stored = _stars.Stars.open(tmp_path, layer)
        found = stored.read(field.ranges())
        rows = np.flatnonzero(holds(field, keys_of(*stars.T[:2])) & (stars[:, 2] > least))
        np.testing.assert_array_equal(found[found[:, 1].argsort(), 1:], np.c_[rows, stars[rows]])
        low, high = stored.index["low"], stored.index["high"]
        assert ((low[:, None] >= low) & (low[:, None] <= high)).sum(axis=1).max() <= 4


def test_repeats_go_but_neighbours_do_not_chain():
    left, right = view(range(40), 9), view(range(40, 80), 8)
    again, blend = view(range(5, 42), 7, pixel=1), view(range(80), 20, pixel=2)
    kept = without_repeats([blend, again, right, left, left])
    assert [own.significance for own in kept] == [9, 8]
    cut, alone = view(range(25), 30, 3, is_settled=False), view(range(99, 130), 5, 3, False)
    assert [own.significance for own in unsettled([left, cut, alone])] == [5]


def test_a_star_goes_to_its_likeliest_cluster():
    views = [view(range(30), 9), view(range(25, 50), 8, probability=1), view(range(45, 66), 7)]
    assert [own.rows.tolist() for own in share_out(views, 20)] == [[*range(25)], [*range(25, 50)]]


def test_q_values_are_benjamini_and_hochberg_s():
    sigmas, fields = [9, 5, 4.1, 4.09, 3.2, 2.4], 12_288
    chances = np.append(stats.norm.sf(sigmas), np.ones(fields - len(sigmas)))
    expected = stats.false_discovery_control(chances)[: len(sigmas)]
    np.testing.assert_allclose(q_values(sigmas, fields), expected)
