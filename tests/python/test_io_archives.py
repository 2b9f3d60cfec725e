"""Files as the archives write them. The small ones are made up in their styles."""

import gzip

import h5py
import numpy as np
import pyarrow as pa
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from numpy.testing import assert_allclose
from pyarrow import parquet

from starfold import prepare
from starfold.io import Catalog, read
from starfold.io.columns import column_values, find_astrometry

ID = 5537738593028843009
SIMBAD = f"""C.D.S.  -  SIMBAD4 rel 1.8

coord 03 47 -00 30 (ICRS, J2000, 2000.0), radius: 9 arcmin
----------------------------------------------------------

Number of objects : 2

#|identifier         |typ|coord1 (ICRS,J2000/2000)|coord2 (Gal,J2000/2000)|    pm   | plx |Mag U
-|-------------------|---|------------------------|-----------------------|---------|-----|-----
1|{ID}|*  |03 47 24.0 -00 30 36    |188.25 -40.5           |1.5 -2.25|7.5  |    ~
2|7                  |~  |No Coord.               |No Coord.              |   ~ ~   |    ~|    ~
================================================================================

"""
VIZIER = f"""#
#   VizieR Astronomical Server
#RESOURCE=yCat_1
#Column\tSource\t(I19)\tThe star\t[ucd=meta.id]

Source;RAJ2000;DEJ2000;Plx;[Fe/H]
 ;"h:m:s";"d:m:s";arcsec;[-]
-------------------;----------;---------;------;----
{ID};03 47 24.0;-00 30 36;0.0075;-0.5
                  7;          ;         ;      ;

#Table\tsecond:
#Column\tRef\t(I2)\tA reference

Ref
---
  1
"""
RULE = "-" * 80
TEXTS = {
    "simbad": SIMBAD,
    "simbad, tabs": SIMBAD.replace("|", "\t"),
    "simbad, degrees": SIMBAD.replace("03 47 24.0 -00 30 36", "056.85 -00.51").replace("|", ";"),
    "vizier": VIZIER,
    "vizier, tabs": VIZIER.replace(";", "\t"),
    "vizier, bars": VIZIER.replace(";", "|"),
    "skyserver": f"#Table1\nobjid,ra,dec,plx\n{ID},56.85,-0.51,7.5\n7,null,null,null\n"
    "#Table2\nQuery\nSELECT 1\n",
    "ipac": f"""\\fixlen = T
|                 id|    ra|   dec|   plx|
|               long|double|double|double|
|                   |   deg|   deg|   mas|
|               null|  null|  null|  null|
 {ID}  56.85  -0.51    7.5
                   7   null   null   null
""",
    "mrt": f"""Title: Two stars
{"=" * 80}
Byte-by-byte Description of file: t.txt
{RULE}
   Bytes Format Units  Label Explanations
{RULE}
   1- 19 I19    ---    Gaia  The star
  21- 22 I2     h      RAh   ? Hours
  24- 25 I2     min    RAm   ? Minutes
  27- 30 F4.1   s      RAs   ? Seconds
      32 A1     ---    DE-   ? Sign
  33- 34 I2     deg    DEd   ? Degrees
  36- 37 I2     arcmin DEm   ? Minutes
  39- 40 I2     arcsec DEs   ? Seconds
  42- 44 F3.1   mas    plx   ? Parallax
{RULE}
{ID} 03 47 24.0 -00 30 36 7.5
                  7

""",
    "gaia's bulk ecsv": f"""# %ECSV 1.0
# ---
# delimiter: ','
# datatype:
# - {{name: source_id, datatype: int64}}
# - {{name: ra, datatype: float64, unit: deg}}
# - {{name: dec, datatype: float64, unit: deg}}
# - {{name: parallax, datatype: float32, unit: mas}}
source_id,ra,dec,parallax
{ID},56.85,-0.51,7.5
7,null,null,null
""",
    "sextractor": f"""#   1 NUMBER       Running number
#   2 ALPHA_J2000  Right ascension  [deg]
#   3 DELTA_J2000  Declination      [deg]
#   4 PLX          Parallax         [mas]
{ID} 56.85 -0.51 7.5
7 nan nan nan
""",
}


@pytest.mark.parametrize("style", TEXTS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_archive_gives_the_same_stars(tmp_path, style, line_end, pack):
    (tmp_path / "t").write_bytes(pack(TEXTS[style].replace("\n", line_end).encode()))
    table = read(tmp_path / "t")
    assert [ID, 7] in [column.tolist() for column in table.itercols()]
    found = find_astrometry(table)
    values = column_values(table, [found[quantity] for quantity in ("ra", "dec", "parallax")])
    assert_allclose(list(values.values()), [[56.85, np.nan], [-0.51, np.nan], [7.5, np.nan]])


def test_the_details_of_simbad_and_vizier(tmp_path):
    (tmp_path / "simbad").write_text(SIMBAD)
    table = read(tmp_path / "simbad")
    assert tuple(table["l", "b", "pmra", "pmdec"][0]) == (188.25, -40.5, 1.5, -2.25)
    assert (table["typ"].tolist(), table["pmra"].unit) == (["*", None], "mas/yr")
    assert (table["Mag U"].dtype, table["Mag U"].mask.all()) == (float, True)
    (tmp_path / "vizier").write_text(VIZIER)
    table = read(tmp_path / "vizier")
    assert (table["Source"].description, table["[Fe/H]"].unit) == ("The star", "dex")


def test_faulty_fixed_width_tables_lose_nothing_silently(tmp_path):
    (path := tmp_path / "t").write_text(TEXTS["mrt"].rstrip().replace("7.5", "...") + f"\n{RULE}\n")
    assert (read(path)["Gaia"].tolist(), read(path)["plx"].mask.all()) == ([ID, 7], True)
    path.write_text("|     x|     y|\n|double|double|\n   null    2.5\n")
    assert read(path)["x"].mask.all()
    path.write_text(path.read_text() + "    1.5-11.512\n")
    with pytest.raises(ValueError, match="row 2 has a value that runs under a bar"):
        read(path)


def test_rough_positions_ditto_marks_and_single_columns(tmp_path):
    (path := tmp_path / "t").write_text(SIMBAD.replace("No Coord.      ", "03 48 -24.5", 1))
    assert tuple(read(path)["ra", "dec"][1]) == (57, -24.5)
    head = "#Column\tSp\t(A2)\tThe type\n"
    path.write_text(head + 'Sp\tV\n \tmag\n--\t---\nK0\t1\n" \t2\n" \t3\n')
    assert [tuple(row) for row in read(path)] == [("K0", 1), ('"', 2), ('"', 3)]
    path.write_text(head + f"Source\n \n------\n{ID}\n7\n")
    assert read(path)["Source"].tolist() == [ID, 7]


@pytest.mark.parametrize(
    "cards",
    [
        {"CRVAL1": 4000.0, "CDELT1": 2.0, "CRPIX1": 3, "CUNIT1": "Angstrom"},
        {"CRVAL1": 4e-7, "CD1_1": 2e-10, "CRPIX1": 1, "CTYPE1": "WAVE", "CUNIT1": "m"},
        {"CRVAL1": 4e-7, "CDELT1": 2e-9, "CRPIX1": 1, "CTYPE1": "WAVE-LOG", "CUNIT1": "m"},
        {"CRVAL1": 3.6, "CD1_1": 1e-4, "CRPIX1": 1, "CTYPE1": "LINEAR", "DC-FLAG": 1},
    ],
)
def test_the_wavelengths_in_a_fits_header(tmp_path, cards):
    fits.writeto(tmp_path / "t", np.ones((3, 40)), header := fits.Header(cards))
    expected = WCS(header).pixel_to_world_values(np.arange(40))
    column = read(tmp_path / "t", images=True)["wavelength"]
    assert_allclose(column, [10**expected if "DC-FLAG" in cards else expected] * 3)
    assert column.unit == cards.get("CUNIT1")
    fits.writeto(tmp_path / "one", np.ones(40), header)
    assert read(tmp_path / "one", images=True)["wavelength"].tolist() == column[:1].tolist()


def test_spectra_on_their_own_grids_are_lined_up(tmp_path):
    parts = [fits.PrimaryHDU()]
    for first, count in [(4000, 60), (4010, 50), (4020, 55)]:
        header = fits.Header({"CRVAL1": first, "CDELT1": 1})
        parts.append(fits.ImageHDU(first + np.arange(count, dtype=">i2"), header, name="FLUX"))
    fits.HDUList(parts).writeto(tmp_path / "t")
    with pytest.warns(UserWarning, match="resampled to 40 from 4020 to 4059"):
        assert_allclose(prepare(read(tmp_path / "t", images=True)).points, [range(4020, 4060)] * 3)


def test_only_wavelengths_are_taken_for_a_grid(tmp_path):
    header = fits.Header({"CRVAL1": 56.7, "CDELT1": 0.01, "CTYPE1": "RA---TAN"})
    fits.writeto(path := tmp_path / "t", np.ones((3, 40)), header)
    assert read(path, images=True).colnames == ["data"]
    for first, axis in [(0, "data[1]"), (4000, "data@4001")]:
        path.write_text("id," + ",".join(map(str, first + np.arange(40))) + f"\nx{',1.5' * 40}" * 2)
        assert prepare(read(path, images=True)).preparation.axes[1] == axis


@pytest.mark.parametrize(
    "save",
    [
        lambda path: path.write_text(TEXTS["mrt"].partition("   1- 19")[0]),
        lambda path: path.write_text("<VOTABLE><RESOURCE><TABLE/></RESOURCE></VOTABLE>"),
        lambda path: fits.BinTableHDU().writeto(path),
        lambda path: parquet.write_table(pa.table({}), path),
    ],
    ids=["mrt", "votable", "fits", "parquet"],
)
def test_a_table_without_columns_is_refused(tmp_path, save):
    save(path := tmp_path / "t")
    for load in (read, lambda path: read(path, images=True), lambda path: list(Catalog(path))):
        with pytest.raises(ValueError, match=r"cannot read .*has no columns"):
            load(path)


def test_a_huge_sextractor_column_number_is_refused(tmp_path):
    (tmp_path / "t").write_text(TEXTS["sextractor"].replace("#   4", "# 1000000"))
    with pytest.raises(ValueError, match=r"column number of a million or more.*PLX"):
        read(tmp_path / "t")


def test_parquet_from_other_tools(tmp_path):
    columns = {"id": [ID, None], "kind": ["β", None], "flux": [[1.0, 2.0], [3.0, None]]}
    stored = pa.table(columns | {"curve": [{"t": [1.0]}, {"t": [2.0, 3.0]}]})
    parquet.write_table(stored.set_column(1, "kind", stored[1].dictionary_encode()), tmp_path / "t")
    table = read(tmp_path / "t")
    assert {name: table[name].tolist() for name in columns} == columns
    assert [list(cell) for cell in table["curve.t"]] == [[1], [2, 3]]


def test_hdf5_with_a_data_set_a_column(tmp_path):
    with h5py.File(tmp_path / "t", "w") as file:
        file["stars/id"], file["stars/name"], file["version"] = [ID, 7], ["β", "Vega"], 3
        file["stars/plx"] = [0.5, 0.25]
        file["stars/plx"].attrs["unit"] = "arcsec"
    table = read(tmp_path / "t")
    assert tuple(table[0]) == (ID, "β", 0.5)
    assert table["plx"].unit == "arcsec"


@pytest.mark.parametrize(
    ("name", "shape", "column", "first"),
    [
        ("catalogs/crts_features.parquet", (494, 57), None, None),
        ("catalogs/open_exoplanet_catalogue.txt", (5414, 25), "radius", 0.167),
        ("catalogs/sdss_mgs_photoz.test", (5000, 19), "zs", 0.122743),
        ("formats/aas_mrt_curtis2020.txt", (923, 13), "Teff", 6291.7),
        ("formats/ipac_irsa_most.tbl", (12, 14), "vmag", 11.28),
        ("formats/sdss_skyserver.csv", (18, 7), "objid", 1237653651835781245),
        ("formats/simbad_pipe.txt", (2740, 13), "Mag V", 7.21),
        ("formats/simbad_semicolon_pm_plx.csv", (5056, 17), "pmdec", -5.156),
        ("formats/vizier_votable.xml", (50, 22), "AV", 4),
        ("gaia/m67_dr3_pmcut_allcolumns.csv", (1494, 152), "source_id", 597743311687984768),
        ("gaia/praesepe_members_cantatgaudin2018.tsv", (719, 16), "Source", 658602070559194496),
    ],
)
def test_real_files(real_data, name, shape, column, first):
    table = read(real_data / name)
    assert (len(table), len(table.columns)) == shape
    assert column is None or table[column][0].item() == first


def test_real_simbad_positions_agree_with_astropy(real_data):
    path = real_data / "formats/simbad_semicolon_pm_plx.csv"
    cells = [line.split(";")[3] for line in path.read_text().splitlines()[9:-2:10]]
    expected, table = SkyCoord(cells, unit=("hourangle", "deg")), read(path)[::10]
    assert_allclose([table["ra"], table["dec"]], [expected.ra.deg, expected.dec.deg], atol=1e-11)


def test_a_real_header_that_lacks_a_name_is_not_used(real_data):
    with pytest.warns(UserWarning, match="18 names for 19 columns"):
        assert read(real_data / "catalogs/sdss_mgs_photoz.train").colnames[-1] == "col19"
