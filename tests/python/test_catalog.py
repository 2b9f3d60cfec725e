"""Files read in pieces, against the same files read whole."""

import gzip
import pickle
import warnings

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.table import MaskedColumn, Table

import starfold
from starfold import Catalog
from starfold.io._tally import Tally
from starfold.io.columns import column_values

pytestmark = pytest.mark.filterwarnings("ignore:masked as missing")


def stars(rows=1200):
    """Each column has something that only a few of the pieces show."""
    rng, late = np.random.default_rng(0), np.arange(rows) > rows - 30
    table = Table(
        {
            "id": MaskedColumn(2**60 + np.arange(rows), mask=np.arange(rows) < rows // 2),
            "ra": rng.uniform(0, 360, rows),
            "feh": np.where(np.arange(rows) % 400 == 7, -999, rng.normal(size=rows)).astype("f4"),
            "edge": np.where(late, 99.99, rng.normal(size=rows)),
            "real": np.where(late, rng.uniform(0, 2000, rows), rng.normal(size=rows)),
            "name": np.where(late, 'a "long",\nname', np.arange(rows).astype(str)),
        }
    )
    table["real"][5] = 99.99
    table["ra"].unit = "deg"
    return table


def assert_same(tables, whole):
    for table in tables:
        assert table.colnames == whole.colnames
        for name, column in whole.columns.items():
            assert (table[name].dtype.kind, table[name].unit) == (column.dtype.kind, column.unit)
    for name in whole.colnames:
        assert [cell for table in tables for cell in table[name].tolist()] == whole[name].tolist()


@pytest.mark.parametrize("ending", ["fits", "fits.gz", "parquet", "h5", "csv", "csv.gz", "ecsv"])
def test_pieces_add_up_to_the_whole(tmp_path, ending):
    table = stars()
    if "fits" in ending:
        table["name"] = np.strings.replace(table["name"], "\n", " ")
    starfold.io.write(table, path := tmp_path / f"a.{ending}")
    whole = starfold.read(path)
    assert (whole["feh"].mask.sum(), whole["edge"].mask.sum(), whole["real"][5]) == (3, 29, 99.99)
    tables = list(Catalog(path, piece_size=15_000))
    assert len(tables) > 3
    assert_same(tables, whole)
    pieces = pickle.loads(pickle.dumps(Catalog(path, "FEH,id", piece_size=30_000).pieces()))
    assert_same([piece.read(["feh"]) for piece in pieces], whole[["feh"]])
    assert pieces[-1].offset + pieces[-1].rows == len(whole)


def test_bare_arrays(tmp_path):
    spectra = np.random.default_rng(0).normal(size=(100, 40))
    np.save(tmp_path / "a.npy", np.asfortranarray(spectra))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["flux"], file["wave"], file["z"] = spectra, np.arange(40.0), spectra[:, 0]
        file["flux"].attrs["unit"] = "Jy"
    for path in tmp_path.iterdir():
        tables = list(Catalog(path, piece_size=13_000))
        assert len(tables) > 2
        assert_same(tables, starfold.read(path))


def test_text_as_people_save_it(tmp_path):
    rows = [f"{i};{i if i < 2500 else f'{i},5'};{i if i != 2900 else '007'};" for i in range(3000)]
    lines = ["My stars", "", "n;x;code;", *rows, "", "Total;1;2;"]
    (path := tmp_path / "a.csv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    with warnings.catch_warnings(action="ignore"):
        assert_same(list(Catalog(path, piece_size=1)), starfold.read(path))
    (path := tmp_path / "b.csv").write_text("a,b\n" + "1,2\n" * 5000 + "1,2,3\n" + "1,2\n" * 99)
    with pytest.raises(ValueError, match=r"from line \d,\d+ on: row \d+ does not have") as caught:
        list(Catalog(path, piece_size=1))
    line, row = (int(w.replace(",", "")) for w in str(caught.value).split()[5:9:3])
    assert line + row - 1 == 5002


def test_a_tally_does_not_depend_on_the_cuts():
    values = np.append(np.random.default_rng(0).normal(0, 30, 50_000).round(3), [-999] * 3)
    whole = Tally.of(values)
    parts = Tally.of(values[:7]).plus(Tally.of(values[7:30_000]).plus(Tally.of(values[30_000:])))
    assert len(whole.levels) < 5000
    np.testing.assert_array_equal(parts, whole)
    assert whole.judge()[0] == {-999: 3}


def test_folders_and_patterns(tmp_path):
    table = stars(120)
    starfold.io.write(table[:60], tmp_path / "part.9.parquet")
    other = table[table.colnames[::-1]][60:]
    other["ra"] = other["ra"].to("arcmin")
    other.rename_column("feh", "FEH")
    starfold.io.write(other, tmp_path / "part.10.csv")
    (tmp_path / "_metadata").write_bytes(gzip.compress(b"x"))
    for source in (tmp_path, tmp_path / "part.*"):
        first, second = Catalog(source, missing={"feh": -999})
        assert second.colnames == table.colnames
        np.testing.assert_allclose(np.append(first["ra"], second["ra"]), table["ra"])
    assert sum(map(len, Catalog(tmp_path, "ra,id", complete=True)["ra"])) == 60
    starfold.io.write(table[["ra"]], tmp_path / "part.11.ecsv")
    with pytest.raises(ValueError, match=r"part\.11\.ecsv does not match the first file"):
        list(Catalog(tmp_path))
    with pytest.raises(FileNotFoundError, match="found no table"):
        Catalog(tmp_path / "*.fits")


def test_hats_leaves_come_in_sky_order_without_margins(tmp_path):
    (tmp_path / "collection.properties").write_text("hats_primary_table_url=main\n")
    leaves = [("main", 1, 3), ("main", 0, 1), ("main", 1, 10), ("margin", 0, 1)]
    for place, (part, order, pixel) in enumerate(leaves):
        (folder := tmp_path / f"{part}/dataset/Norder={order}/Dir=0").mkdir(0o755, True, True)
        starfold.io.write(Table({"place": [place]}), folder / f"Npix={pixel}.parquet")
    (tmp_path / "main/partition_info.csv").write_text("Norder,Npix\n")
    assert [table["place"][0] for table in Catalog(tmp_path)] == [0, 1, 2]


def test_keys_in_folder_names_are_columns(tmp_path):
    frame = pd.DataFrame({"x": [1.0, 2, 3], "field": [7, 7, 10], "band": ["g/r", "i", "i"]})
    frame.to_parquet(tmp_path, partition_cols=["field", "band"])
    rows = [tuple(row) for table in Catalog(tmp_path) for row in table]
    assert rows == [(1, 7, "g/r"), (2, 7, "i"), (3, 10, "i")]
    assert [table["field"][0] for table in Catalog(tmp_path, "field")] == [7, 7, 10]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_one_long_cell_does_not_widen_its_column(tmp_path, ending):
    notes = ["x" * 100_000, None, *["=ok"] * 5000]
    pd.DataFrame({"n": range(5002), "note": notes}).to_parquet(tmp_path / "a.parquet")
    table = starfold.read(tmp_path / "a.parquet")
    assert table["note"].nbytes < 10**6
    starfold.io.write(table, tmp_path / f"b.{ending}")
    found = starfold.read(tmp_path / f"b.{ending}")["note"].tolist()
    assert found[:3] == [*notes[:2], "'=ok" if ending == "csv" else "=ok"]


def test_a_changed_file_is_refused(tmp_path):
    starfold.io.write(stars(60)[["ra"]], path := tmp_path / "a.fits")
    catalog = Catalog(path, piece_size=200)
    assert sum(map(len, catalog)) == 60
    starfold.io.write(stars(900)[["ra"]], path, overwrite=True)
    with pytest.raises(ValueError, match=r"a\.fits has changed"):
        list(catalog)


@pytest.mark.parametrize(("last", "factor"), [(300, 1), (6, 180 / np.pi), (-999, 180 / np.pi)])
def test_rarad_is_judged_by_the_whole_column(tmp_path, last, factor):
    table = Table({"RArad": [*np.linspace(0, 6, 99), last], "DErad": np.linspace(0, 1, 100)})
    starfold.io.write(table, tmp_path / "a.fits")
    first, *_ = Catalog(tmp_path, piece_size=500)
    for name, values in column_values(first, table.colnames).items():
        np.testing.assert_allclose(values, table[name][: len(first)] * factor)
