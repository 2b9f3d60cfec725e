"""What is written comes back, for starfold and for other readers."""

import gzip
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from astropy.table import MaskedColumn, QTable, Table
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet

import starfold
from starfold.io import _write_fits, provenance, read, record, write
from starfold.io._write import write_parts

ENDINGS = ["fits", "vot", "ecsv", "csv", "tsv", "parquet", "h5"]


def rows(table):
    return [tuple(None if cell is np.ma.masked else cell for cell in row) for row in table]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("compression", ["", ".gz"])
def test_ids_text_units_and_blanks_survive(tmp_path, ending, compression):
    table = Table()
    table["id"] = MaskedColumn([5537738593028843009, 0, 999999], mask=[0, 1, 0])
    table["code"] = ["007", "012", "100"]
    table["name"] = np.array(["β Tau", 'a "b", c', "x"], object)
    table["ra"] = MaskedColumn([1 / 3, 2, 0], mask=[0, 0, 1], unit="deg", format="%.1f")
    before = table.copy()
    path = tmp_path / f"out.{ending.upper()}{compression}"
    write(table, path)

    back = read(path)
    assert rows(back) == rows(table) == rows(before)
    assert back["ra"].unit == "deg"
    assert (table["ra"].format, table["id"].fill_value) == ("%.1f", 999999)
    assert table.dtype == before.dtype
    if compression:
        assert gzip.decompress(path.read_bytes())


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_table_can_replace_its_own_file_and_keeps_a_blank_row(tmp_path, ending):
    columns = {"id": [5537738593028843009, 1, 7], "v": [0.5, 1, 2.5]}
    table = Table({name: MaskedColumn(cells, mask=[0, 1, 0]) for name, cells in columns.items()})
    table["v"].unit = "km/s"
    write(table, path := tmp_path / f"t.{ending}")
    first = read(path)
    write(first[::-1], path, overwrite=True)
    assert rows(first) == rows(table) == rows(read(path))[::-1]
    assert read(path)["v"].unit == "km/s"


def test_votable_text_and_blank_flags_reach_fits(tmp_path):
    (tmp_path / "in.vot").write_text(
        '<?xml version="1.0"?><VOTABLE version="1.4"><RESOURCE><TABLE>'
        '<FIELD ID="NAME" name="name" datatype="char" arraysize="*"/>'
        '<FIELD name="flag" datatype="boolean"/><DATA><TABLEDATA>'
        "<TR><TD>007</TD><TD>F</TD></TR><TR><TD>Vega</TD><TD/></TR>"
        "</TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>"
    )
    write(read(tmp_path / "in.vot"), tmp_path / "out.fits")
    back = read(tmp_path / "out.fits")
    assert (list(back["name"]), back["flag"].tolist()) == (["007", "Vega"], [0, None])


@pytest.mark.parametrize("name", ["out.fits", "out.ecsv", "out.parquet", "out.h5"])
def test_coordinate_columns_and_blank_text_survive(tmp_path, name):
    table = Table({"where": SkyCoord([10, 20], [1, 2], unit="deg")})
    table["2MASS"] = MaskedColumn(["a", "b"], mask=[0, 1])
    table["n"] = MaskedColumn([1, 2], mask=[1, 0])
    write(table, tmp_path / name)
    back = read(tmp_path / name)
    assert_allclose(back["where"].ra.deg, [10, 20])
    assert list(np.ma.filled(back["2MASS"], "")) == ["a", ""]
    assert back["n"].tolist() == [None, 2]


def test_csv_text_cannot_become_a_formula(tmp_path):
    text = ["=1+1", "@x", " +A1", "-2+3", "-2.5", "+1e-3", "a=b"]
    write(Table({"=name": np.array(text, "S"), "x": [-1.5] * 7}), tmp_path / "out.csv")
    first = ["'=name", "'=1+1", "'@x", "' +A1", "'-2+3", "-2.5", "+1e-3", "a=b"]
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert [line.split(",")[0] for line in lines] == first
    assert lines[1].endswith(",-1.5")


def test_a_file_is_replaced_only_on_request_and_only_by_a_whole_one(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("mine")
    with pytest.raises(FileExistsError):
        write(Table({"a": [1]}), path)
    with pytest.raises(ValueError, match="cannot write"):
        write(Table({"a": [[1, 2]]}), path, overwrite=True)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("mine", [path])
    write(QTable({"a": [1]}), path, overwrite=True)
    assert path.read_text().split() == ["a", "1"]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "u8"])
@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize("ending", ["fits", "ecsv", "csv", "parquet", "h5"])
def test_integers_of_every_width_survive(dtype, blank, ending, tmp_path):
    # 63, 16959 and 999999 are the default fill value, wrapped to each width.
    cells = np.array([0, 5, 63, 16959, 999999, 2**31 - 5]).astype(dtype)
    column = np.ma.array(cells, mask=blank & (cells == 5))
    write(Table({"n": column, "x": np.ones(6)}), tmp_path / f"t.{ending}")
    assert read(tmp_path / f"t.{ending}")["n"].tolist() == column.tolist()


def test_sexagesimal_angles_are_written_as_they_are(tmp_path):
    cells = ["+24 07 00.5", "-05:23:28", "+24 07+cmd"]
    write(Table({"dec": cells, "x": [1, 2, 3]}), tmp_path / "t.csv")
    assert read(tmp_path / "t.csv")["dec"].tolist() == [*cells[:2], "'+24 07+cmd"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_parameters_version_and_unusual_units_are_recorded(tmp_path, ending):
    units = ["dex", "mag(AB)", "%", "1.5 km / s", "electron / s", "solMass", "furlongs"]
    table = Table({f"c{i}": [1.0] for i in range(7)}, meta={"title": "β Tau\nEND", "k": {"a": 1}})
    for column, unit in zip(table.itercols(), units, strict=True):
        column.unit = u.Unit(unit, parse_strict="silent")
    text = "=it's <b>β</b> & \"/\n# " * 9
    record(table, method=text, parameters={"eps": np.float32(0.5), "shape": (2, 3)})
    write(table, tmp_path / f"t.{ending}")
    back = read(tmp_path / f"t.{ending}")
    assert [c.unit for c in back.itercols()] == [c.unit for c in table.itercols()]
    assert provenance(back) == {
        "method": text,
        "parameters": {"eps": 0.5, "shape": [2, 3]},
        "version": starfold.__version__,
    }


def test_csv_stays_plain_and_its_notes_never_outlast_it(tmp_path):
    path, notes = tmp_path / "t.csv", tmp_path / "t.csv.meta.json"
    table = Table({"ra": [1.0] * u.rad, "ok": [True]})
    notes.write_text("mine")
    with pytest.raises(FileExistsError, match="json exists"):
        write(table, path)
    write(table, path, overwrite=True)
    assert path.read_text() == "ra,ok\n1.0,True\n"
    path.write_text("ra,ok\n57.3,True\n")
    with pytest.warns(UserWarning, match="has changed"):
        assert read(path)["ra"].unit is None
    write(Table({"ra": [57.3]}), path, overwrite=True)
    assert not notes.exists()


def test_other_readers_agree_on_many_rows(tmp_path):
    rng, count = np.random.default_rng(0), 60_000
    table = Table({"id": rng.integers(10**18, 6 * 10**18, count)})
    table["x"] = np.ma.array(
        rng.integers(-99, 99, count) / 8 + 0.0625, mask=rng.random(count) < 0.1
    )
    table["g"] = rng.normal(size=count).astype(">f4")
    table["name"] = rng.choice(["β Tau", 'a "b", c', "#1", "x"], count)
    for ending in ("csv", "parquet", "ecsv"):
        write(table, tmp_path / f"t.{ending}")
    for other in [
        pd.read_csv(tmp_path / "t.csv"),
        parquet.read_table(tmp_path / "t.parquet").to_pandas(),
        Table.read(tmp_path / "t.parquet"),
        Table.read(tmp_path / "t.ecsv"),
        read(tmp_path / "t.csv"),
    ]:
        for name, column in table.columns.items():
            cells = np.ma.filled(other[name], np.nan) if name == "x" else other[name]
            expected = column.filled(np.nan) if name == "x" else column
            assert_array_equal(np.asarray(cells).astype(column.dtype), expected)


@pytest.mark.parametrize("ending", ["fits", "ecsv", "parquet", "h5"])
def test_spectra_and_images_in_cells_survive(tmp_path, ending):
    flux = np.ma.masked_greater(np.arange(12.0).reshape(2, 2, 3), 10)
    write(Table({"flux": flux}), tmp_path / f"t.{ending}")
    assert read(tmp_path / f"t.{ending}")["flux"].tolist() == flux.tolist()


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("cells", [["a b", None, "c d"], [None, 1.5, None], []])
def test_a_lone_column_keeps_its_blanks(tmp_path, ending, cells):
    column = np.ma.array([c or cells[1] or "" for c in cells], mask=[not c for c in cells])
    write(Table({"x": column}), tmp_path / f"t.{ending}")
    assert rows(read(tmp_path / f"t.{ending}")) == [(cell,) for cell in cells]


def test_hdf5_without_its_extra_names_it(tmp_path, monkeypatch):
    write(Table({"x": [1]}), tmp_path / "in.h5")
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ImportError, match=r"starfold\[hdf5\]"):
        read(tmp_path / "in.h5")
    with pytest.raises(ImportError, match=r"starfold\[hdf5\]"):
        write(Table({"x": [1]}), tmp_path / "out.h5")


@pytest.mark.parametrize(
    "notes",
    ["{", "[" * 10**5, '{"starfold": 1, "units": {}, "bytes": 7}', '{"units": {"ra": 1}}'],
    ids=["cut", "deep", "provenance", "units"],
)
def test_damaged_notes_are_ignored_with_a_warning(tmp_path, notes):
    (tmp_path / "t.csv").write_text("ra\n1.5\n")
    (tmp_path / "t.csv.meta.json").write_text(notes)
    with pytest.warns(UserWarning, match="meta.json is damaged"):
        assert read(tmp_path / "t.csv")["ra"].tolist() == [1.5]


def test_damaged_provenance_is_ignored_with_a_warning():
    with pytest.warns(UserWarning, match="STARFOLD entry is damaged"):
        assert provenance(Table({"ra": [1.5]}, meta={"STARFOLD": 7})) == {}


@pytest.mark.parametrize("length", [0, 3, 20_000])
def test_fits_rows_are_those_that_astropy_would_write(tmp_path, monkeypatch, length):
    rng, table = np.random.default_rng(0), Table()
    for kind in ["?", "i1", "u1", ">i2", "u2", "i4", "u4", "i8", "u8", "f4", ">f8", "S4", "U3"]:
        for shape in [(length, 2, 3), (length,)]:
            cells = rng.integers(0, 120, shape).astype(kind)
            table[f"a{len(table.columns)}"] = cells
        table[f"a{len(table.columns)}"] = MaskedColumn(cells, mask=rng.random(length) < 0.3)
    table["name"] = np.where(np.arange(length) == length - 1, "ω Cen", "M 4")
    write(table, tmp_path / "direct.fits")
    monkeypatch.setattr(_write_fits, "_is_plain", lambda _: False)
    write(table, tmp_path / "astropy.fits")
    assert (tmp_path / "direct.fits").read_bytes() == (tmp_path / "astropy.fits").read_bytes()


@pytest.mark.parametrize("other", [1.0, 1j])
def test_a_fill_value_does_not_take_the_place_of_a_blank_in_fits(tmp_path, other):
    table = Table({"other": [other] * 2})
    table["v"] = MaskedColumn([1.5, 2.5], mask=[0, 1], fill_value=0)
    table["name"] = MaskedColumn([b"a", b"b"], mask=[0, 1], fill_value=b"?")
    write(table, tmp_path / "a.fits")
    assert rows(read(tmp_path / "a.fits")["v", "name"]) == [(1.5, "a"), (None, None)]


@pytest.mark.parametrize("kind", ["i4", "u4", "f8"])
@pytest.mark.parametrize("other", [[1, 2], [1j, 2j], SkyCoord([1, 2], 20, unit="deg")])
@pytest.mark.parametrize("cuts", [[0, 2], [0, 1, 2]])
def test_arrays_in_fits_keep_their_blanks_and_no_others(tmp_path, kind, other, cuts):
    cells = MaskedColumn([[999999, 1], [2, 3]], mask=[[0, 0], [1, 0]], dtype=kind)
    table = Table({"other": other, "a": cells})
    write_parts([table[a:b] for a, b in pairwise(cuts)], tmp_path / "a.fits", overwrite=False)
    assert read(tmp_path / "a.fits", missing={"a": []})["a"].tolist() == [[999999, 1], [None, 3]]


def test_parts_with_coordinates_join_in_fits(tmp_path):
    table = Table({"id": np.arange(6), "place": SkyCoord(np.arange(6), 20, unit="deg")})
    write_parts([table[:4], table[4:]], tmp_path / "a.fits", overwrite=False)
    assert_array_equal(read(tmp_path / "a.fits")["place"].ra.deg, np.arange(6))
