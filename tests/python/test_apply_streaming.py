"""`starfold apply` a piece at a time gives what it gives at once."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from astropy.table import MaskedColumn, Table

import starfold
from starfold.cli import main
from starfold.io import _catalog, read, write

pytestmark = pytest.mark.filterwarnings("ignore:masked as missing")

ROWS = 900


def catalogue():
    """The first piece has no usable row, and only late ones show what the columns must hold."""
    rng, row = np.random.default_rng(0), np.arange(ROWS)
    table = Table(rng.normal(9 * (row[:, None] % 2), 1, (ROWS, 2)), names=["a", "b"])
    table["a"][:350], table["b"][[600, 899]], table["a"].unit = np.nan, -999, "km"
    table["id"] = MaskedColumn(np.where(row == 500, -128, row % 99).astype("i1"), mask=row == 880)
    table["flag"] = MaskedColumn(row % 3 == 0, mask=row == 700)
    table["name"] = np.where(row == 800, "ωωω Cen", row.astype(str))
    table["is_outlier"] = row.astype("u2")
    return table


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = catalogue()[["a", "b"]][350:600]
    starfold.save(starfold.find_outliers(rows, "a,b", method="lof").recipe, "model.npz")
    write(catalogue(), "in.parquet")


def run(command):
    return main(command.split())


def stream(monkeypatch):
    monkeypatch.setattr(_catalog, "_PIECE_BYTES", 80_000)


@pytest.mark.parametrize("ending", ["fits.gz", "parquet", "h5", "csv", "ecsv", "vot"])
def test_the_output_is_the_same(ending, monkeypatch, capsys):
    command = f"apply model.npz in.parquet --overwrite -o out.{ending}".split()
    assert main(command) == 0
    expected, said = read(command[-1]), capsys.readouterr()
    stream(monkeypatch)
    assert len(list(_catalog.in_parts("in.parquet"))) == 3
    assert main(command) == 0
    found = read(command[-1])
    assert capsys.readouterr() == said
    assert "352 incomplete" in said.out
    assert (found.dtype, found.meta) == (expected.dtype, expected.meta)
    for name, column in expected.columns.items():
        assert found[name].tolist() == column.tolist()
        assert (found[name].unit, found[name].meta) == (column.unit, column.meta)


def test_a_folder_and_its_faults(tmp_path, capsys):
    (tmp_path / "in").mkdir()
    table = catalogue()[400:]
    write(table[:0], "in/0.csv")
    write(table[:300], "in/1.parquet")
    write(table[300:], "in/2.csv")
    assert run("apply model.npz in -o out.fits") == 0
    assert read("out.fits")["is_outlier_input"].tolist() == list(range(400, ROWS))
    assert run("apply model.npz in -o in/2.csv --overwrite") == 2
    assert "is the input" in capsys.readouterr().err
    for source in ("in", "in/*.csv"):
        assert run(f"apply model.npz {source} -o in/3.csv") == 2
        assert "would become part of the input" in capsys.readouterr().err

    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    table["a"] = table["a"].astype(str)
    table["a"][450] = "oops"
    write(table[300:], "in/2.csv", overwrite=True)
    assert run("apply model.npz in -o out.fits --overwrite") == 2
    assert "error: column 'a' holds 'oops' in row 451," in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_rows_of_a_bare_array_are_numbered_throughout(monkeypatch):
    spectra = np.random.default_rng(0).normal(size=(200, 40))
    np.save("in.npy", spectra)
    starfold.save(model := starfold.PCA(1).fit(spectra), "pca.npz")
    stream(monkeypatch)
    assert run("apply pca.npz in.npy -o out.ecsv") == 0
    found = read("out.ecsv")
    assert found["index"].tolist() == list(range(200))
    assert found["embed_1"].tolist() == model.transform(spectra)[:, 0].tolist()


def test_a_terminated_run_leaves_nothing(tmp_path):
    script = """if True:
        import signal, starfold.cli
        starfold.apply_model = lambda *_, **__: signal.raise_signal(signal.SIGTERM)
        starfold.cli.main()"""
    before, words = set(tmp_path.iterdir()), ["apply", "model.npz", "in.parquet", "-o", "out.fits"]
    ended = subprocess.run([sys.executable, "-c", script, *words], check=False)
    assert (ended.returncode, set(tmp_path.iterdir())) == (128 + signal.SIGTERM, before)
