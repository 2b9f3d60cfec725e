import gzip

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.table import MaskedColumn, QTable, Table
from numpy.testing import assert_allclose, assert_array_equal

from starfold.io import read, write
from starfold.io.columns import column_values, find_astrometry, select_columns

CLEAN = "id,name,ra,dec\n5537738593028843009,007,1.5,-2.25\n,012,3.5,\n7,100,4.5,8.5\n"
ROWS = [(5537738593028843009, "007", 1.5, -2.25), (None, "012", 3.5, None), (7, "100", 4.5, 8.5)]
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "stars.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "stars.csv")

    return read_text


def rows(table):
    return list(zip(*(column.tolist() for column in table.itercols()), strict=True))


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": '"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"',
    "empty rows": f"\n{HEADER}\n  \n,,,\n{BODY},,,\n\n",
    "title": "My stars, 2nd try\n\n" + CLEAN,
    "padded title": "Stars,,,\nRows,3,,\n,,,\n" + CLEAN,
    "comments": "# SELECT a, b, c, d\n#Table1\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "ids as floats": CLEAN.replace("009,", "009.0,").replace("\n,", "\nNaN,"),
    "padded text": CLEAN.replace("007", "007\0"),
    "null": CLEAN.replace("\n,", "\nnull,").replace(",\n", ",NA\n"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_text_reads_the_same_however_it_was_saved(read_text, form):
    table = read_text(SAVED_AS[form])
    assert table.colnames == ["id", "name", "ra", "dec"]
    assert rows(table) == ROWS


def test_text_that_resembles_something_else_is_kept(read_text):
    table = read_text('name,big,x\n#1,18446744073709551615,1\nNA,2,2\n"β Tau, A",3,3\n')
    assert rows(table) == [("#1", "18446744073709551615", 1), ("NA", "2", 2), ("β Tau, A", "3", 3)]


def test_names_with_underscores_and_empty_tables(read_text):
    assert rows(read_text("field,x\n12_3,1e17\n1_23,2.5\n")) == [("12_3", 1e17), ("1_23", 2.5)]
    assert rows(read_text("field,μ\n12_3,1\n1_23,2\n")) == [("12_3", 1), ("1_23", 2)]
    assert read_text("a,b\n").colnames == ["a", "b"]


def test_columns_separated_by_spaces(read_text):
    assert rows(read_text("ra   dec\n 1.5  2\n11.5  3\n")) == [(1.5, 2), (11.5, 3)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no table"),
        ("1,2\n3,4\n", "no header"),
        ("a,b\n1,x,3\n4,y,6\n7,z,9\n", "names its 3 columns"),
        ("a,b,c\n1,2,3\n4,6\n7,8,9\n", "row 2 does not have as many cells"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "row 3 does not have as many cells"),
        ("a,b\n1,2,3\n4,5,6\n7,8,9\n", "row 1 does not have as many cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "quotation mark after row 1"),
        ("SIMPLE  =  and no more", "stars.csv"),
        ("<VOTABLE><RESOURCE>", "stars.csv"),
    ],
)
@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
def test_a_file_that_is_not_a_table_names_the_cause(read_text, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_text(text)


def test_another_encoding_is_refused_with_the_remedy(read_text):
    with pytest.raises(ValueError, match="save it as CSV UTF-8"):
        read_text(CLEAN, "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n,3\n3,4\nabout 5,6\nx,7\n", "'about 5' in row 4"),
        ("a;b\n1,5;2\n2,5;3\n", "'1,5' in row 1.*decimal point"),
    ],
)
def test_a_word_among_numbers_is_named(read_text, text, message):
    with pytest.raises(ValueError, match=message):
        column_values(read_text(text), ["a", "b"])


@pytest.mark.parametrize("ending", ["fits", "vot", "ecsv", "csv", "tsv"])
@pytest.mark.parametrize("compression", ["", ".gz"])
def test_ids_text_units_and_blanks_survive(tmp_path, ending, compression):
    table = Table()
    table["id"] = MaskedColumn([5537738593028843009, 0, 999999], mask=[0, 1, 0])
    table["code"] = ["007", "012", "100"]
    table["name"] = ["β Tau", 'a "b", c', "x"]
    table["ra"] = MaskedColumn([1 / 3, 2, 0], mask=[0, 0, 1], unit="deg", format="%.1f")
    before = table.copy()
    path = tmp_path / f"out.{ending.upper()}{compression}"
    write(table, path)

    back = read(path)
    back.convert_bytestring_to_unicode()
    assert rows(back) == rows(table) == rows(before)
    assert back["ra"].unit == (None if ending in ("csv", "tsv") else "deg")
    assert (table["ra"].format, table["id"].fill_value) == ("%.1f", 999999)
    assert table.dtype == before.dtype
    if compression:
        assert gzip.decompress(path.read_bytes())


def test_votable_text_and_blank_flags_reach_fits(read_text, tmp_path):
    table = read_text(
        '<?xml version="1.0"?><VOTABLE version="1.4"><RESOURCE><TABLE>'
        '<FIELD ID="NAME" name="name" datatype="char" arraysize="*"/>'
        '<FIELD name="flag" datatype="boolean"/><DATA><TABLEDATA>'
        "<TR><TD>007</TD><TD>F</TD></TR><TR><TD>Vega</TD><TD/></TR>"
        "</TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>"
    )
    write(table, tmp_path / "out.fits")
    back = read(tmp_path / "out.fits")
    assert (list(back["name"]), back["flag"].tolist()) == (["007", "Vega"], [0, None])


@pytest.mark.parametrize("name", ["out.fits", "out.ecsv"])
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


@pytest.mark.parametrize(
    "names",
    [
        "ra dec parallax pmra pmdec",
        "RA DEC PARALLAX PMRA PMDEC",
        "RA_ICRS DE_ICRS Plx pmRA pmDE",
        "_RAJ2000 _DEJ2000 plx pm_ra_cosdec pm_dec",
        "RArad DErad Plx pmRA pmDE",
        "RA_d DEC_d PLX_VALUE PMRA PMDEC",
    ],
)
def test_astrometry_is_found_by_its_usual_names(names):
    table = Table({name: [1.0] for name in ["rad", "ra_error", *reversed(names.split())]})
    assert select_columns(table) == names.split()


def test_degrees_are_preferred_to_sexagesimal_text():
    assert find_astrometry(Table({"RA": ["03 47 24"], "RA_d": [56.85]})) == {"ra": "RA_d"}


def test_typed_names():
    table = Table({name: [1.0] for name in ["Plx", "Gmag", "gmag", "Teff"]})
    assert select_columns(table, "TEFF, parallax,gmag") == ["Teff", "Plx", "gmag"]
    for names, message in [
        ("tef", "did you mean 'Teff'"),
        ("GMAG", "could be 'Gmag' or 'gmag'"),
        ("Teff,teff", "named twice"),
        (None, "no column for ra, dec, pmra, pmdec"),
    ]:
        with pytest.raises(ValueError, match=message):
            select_columns(table, names)


@pytest.mark.parametrize(
    ("name", "unit", "expected"),
    [
        ("ra", "rad", 57.29578),
        ("ra", "hourangle", 15),
        ("ra", "h", 15),
        ("dec", "DEGREES", 1),
        ("plx", "arcsec", 1000),
        ("pmra", "arcsec/yr", 1000),
        ("RArad", None, 57.29578),
        ("RArad", "deg", 1),
        ("mass", "kg", 1),
    ],
)
def test_astrometry_is_converted_to_standard_units(name, unit, expected):
    table = Table({name: [1.0]})
    table[name].unit = unit
    assert_allclose(column_values(table, [name])[name], expected)
    assert table[name][0] == 1


def test_impossible_astrometry_is_refused():
    with pytest.raises(ValueError, match="-999 in row 2"):
        column_values(Table({"dec": [3, -999]}), ["dec"])
    with pytest.raises(ValueError, match="is in km"):
        column_values(Table({"ra": [3.0]}, units={"ra": "km"}), ["ra"])


def test_every_kind_of_gap_becomes_nan():
    table = Table({"x": MaskedColumn([1, -999, np.inf, np.nan], mask=[0, 1, 0, 0])})
    assert_array_equal(column_values(table, ["x"])["x"], [1, np.nan, np.nan, np.nan])


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "u8"])
@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize("ending", ["fits", "ecsv", "csv"])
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
