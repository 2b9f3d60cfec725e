"""Delimited text, however it was saved."""

import re

import pytest

from starfold.io import read
from starfold.io.columns import column_values

CLEAN = "id,name,ra,dec\n5537738593028843009,007,1.5,-2.25\n,012,3.5,\n7,100,4.5,8.5\n"
ROWS = [(5537738593028843009, "007", 1.5, -2.25), (None, "012", 3.5, None), (7, "100", 4.5, 8.5)]
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, encoding="utf-8", **options):
        (tmp_path / "stars.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "stars.csv", **options)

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
    "empty rows": f"\n{HEADER}\n  \n,,,\n , , , \n{BODY},,,\n\n",
    "title": "My stars, 2nd try\n\n" + CLEAN,
    "padded title": "Stars,,,\nRows,3,,\n,,,\n" + CLEAN,
    "comments": "# SELECT a, b, c, d\n#Table1\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "ids as floats": CLEAN.replace("009,", "009.0,").replace("\n,", "\nNaN,"),
    "padded text": CLEAN.replace("007", "007\0"),
    "null": CLEAN.replace("\n,", "\nnull,").replace(",\n", ",NA\n"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "aligned": re.sub(r"(?m)^(?=,)|(?<=,)$", "NaN", CLEAN)
    .replace(",", " \t  ")
    .replace("\n", " \n "),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "comment below": CLEAN + "# a, b, c, d\n#end,of,the,file",
    "row commented out": CLEAN.replace("\n7,", "\n#8,101,1,2\n7,"),
    "comment after a row": CLEAN.replace("8.5", '8.5  # a 5" pair, maybe'),
    "units": f"{HEADER}\n-,-,(deg),[deg]\n{BODY}",
    "separator at the end": CLEAN.replace("\n", ",\n"),
    "only rows end in one": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "header spaced in a comment": f"# {HEADER.replace(',', ' ')}\n{BODY}",
    "markdown": "|" + f"{HEADER}\n---,---,---,---\n{BODY}".replace(",", "|").replace("\n", "|\n|"),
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
        ("<!DOCTYPE html>\n<p>Sorry, no rows</p>", "web page"),
        ("a,b\n1,x,3\n4,y,6\n7,z,9\n", "2 names for 3 columns"),
        ("a,b,c\n1,2,3\n4,6\n7,8,9\n", "row 2 does not have as many cells"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "row 3 does not have as many cells"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "row 3 does not have as many cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "quotation mark after row 1"),
        ("SIMPLE  =  and no more", "stars.csv"),
        ("<VOTABLE><RESOURCE>", "stars.csv"),
    ],
)
@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
def test_a_file_that_is_not_a_table_names_the_cause(read_text, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_text(text)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_refused_by_name(read_text, encoding):
    with pytest.raises(ValueError, match="save it as CSV UTF-8"):
        read_text("name,x\n" + "a,1\n" * 300 + "Müller,2\n", encoding)


@pytest.mark.parametrize(
    "first", ["a,unknown,unknown", "a,bad,worse\nb,,\nc,bad,worse", "K,,", "a,#DIV/0!,#NUM!"]
)
def test_first_rows_without_numbers_do_not_displace_the_header(read_text, first):
    table = read_text(f"name,x,y\n{first}\n" + "z,1,2\n" * 9)
    assert (table.colnames, len(table)) == (["name", "x", "y"], 10 + first.count("\n"))


@pytest.mark.parametrize(
    ("head", "names", "note"),
    [
        ("mass,size,n\nMjup,Rjup,counts", ["mass", "size", "n"], "taken as the units"),
        (",0,1", ["col0", "0", "1"], "numbers the columns"),
        ("0,1,2", ["0", "1", "2"], "numbers the columns"),
    ],
)
def test_doubtful_headers_are_noted(read_text, head, names, note):
    with pytest.warns(UserWarning, match=note):
        table = read_text(f"{head}\n1,2,3\n4,5,6\n")
    assert (table.colnames, rows(table)) == (names, [(1, 2, 3), (4, 5, 6)])


def test_the_sign_of_zero_degrees_is_kept(read_text):
    assert str(read_text("DEd,DEm\n-00,30\n12,0\n")["DEd"].tolist()) == "[-0.0, 12.0]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n,3\n3,4\nabout 5,6\nx,7\n", "'about 5' in row 4"),
        ("a;b\n1,5;2.5\n2,5;3\n", "'1,5' in row 1.*decimal point"),
        ("a\tb\n1,234\t2\n2,500\t3\n", "'1,234' in row 1.*no commas"),
    ],
)
def test_a_word_among_numbers_is_named(read_text, text, message):
    with pytest.raises(ValueError, match=message):
        column_values(read_text(text), ["a", "b"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Vega,1.5,2\nSirius,3.5,4\n", "no line names the columns"),
        ("Stars\nVega,1.5,2\nSirius,3.5,4\n", "no line names the columns"),
        ("# Stars\n# name y\n#\nVega 1.5 2\nSirius 3.5 4\n", "2 names for 3 columns"),
    ],
)
def test_columns_with_no_header_that_fits_are_numbered(read_text, text, cause):
    with pytest.warns(UserWarning, match=cause):
        table = read_text(text)
    assert table.colnames == ["col1", "col2", "col3"]
    assert rows(table) == [("Vega", 1.5, 2), ("Sirius", 3.5, 4)]
    assert read_text(text, names="name, x, y")["y"].tolist() == [2, 4]
    with pytest.raises(ValueError, match="has 3 columns"):
        read_text(text, names=["x", "y"])


def test_sparse_first_rows_and_last_rows_are_kept(read_text):
    with pytest.warns(UserWarning, match="My notes"):
        table = read_text("Vega,,\nRigel,1,2\nDeneb,3,4\nMira,,\n\nMy notes,,\n", names="name,x,y")
    assert table["name"].tolist() == ["Vega", "Rigel", "Deneb", "Mira"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("My best stars\nV K J\n1 2 3\n4 5 6\n", "V K J"),
        ("# My best stars\n# V K J\n# mag mag mag\n1 2 3\n4 5 6\n", "V K J"),
        ("#,x,x\n1,2,3\n4,5,6\n", "# x x_1"),
        (",a,3.6\n1,2,3\n4,5,6\n", "col0 a 3.6"),
        ("Stars, near, bright\nV,K,J\n1,2,3\n4,5,6\n", "V K J"),
        ("Gaia,2MASS,2MASS\nV,K,J\n1,2,3\n4,5,6\n", "V K J"),
        ('"V\n",K,"J\r\n"\n1,2,3\n4,5,6\n', "V K J"),
        ("| V | K | J |\n  1   2   3\n  4   5   6\n", "V K J"),
        ("V\tK\tJ\n \t \t \n-\t--\t-\n1\t2\t3\n4\t5\t6\n", "V K J"),
        ("ID,2019,2020\n1,2,3\n4,5,6\n", "ID 2019 2020"),
    ],
)
def test_unusual_headers(read_text, text, names):
    table = read_text(text)
    assert (table.colnames, rows(table)) == (names.split(), [(1, 2, 3), (4, 5, 6)])


@pytest.mark.parametrize("note", ["Source: Gaia,,,", "Exported by me", "Total,,9.5,6.25"])
def test_a_note_below_the_table_is_left_out(read_text, note):
    with pytest.warns(UserWarning, match=note):
        assert rows(read_text(f"{CLEAN}\n{note}\n")) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        'a,b\n"1,234.5","2,000"\n0.5,7\n',
        "a;b\n1.234,5;2.000\n0,5;7\n",
        "a b\n1234,5 2000\n0,5 7\n",
        "a b\n1.2345D+03 +2000\n.5 +7\n",
    ],
)
def test_numbers_in_other_notations(read_text, text):
    assert rows(read_text(text)) == [(1234.5, 2000), (0.5, 7)]


def test_flags_units_and_cells_of_several_lines(read_text):
    table = read_text('ok,v,note\n,km/s,\ntrue,1,"a\n# b, c"\nFALSE,2,"d\ne"\n')
    assert rows(table) == [(True, 1, "a\n# b, c"), (False, 2, "d\ne")]
    assert table["v"].unit == "km/s"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("7", 7.0), (" 2e3 ", 2000.0), ("NaN", None), ("null", None), ("1.5D+01", 15.0), ("x", "x")],
)
def test_a_late_cell_may_belie_the_first_floats(read_text, cell, expected):
    table = read_text("a,b\n" + "1,0.5\n" * 300 + f"2,{cell}\n")
    assert rows(table)[::300] == [(1, "0.5" if cell == "x" else 0.5), (2, expected)]


def test_a_mean_under_the_table_leaves_ids_whole(read_text):
    with pytest.warns(UserWarning, match="below the table"):
        table = read_text("name,id\na,5537738593028843009\nb,7\nMean,2.5\n")
    assert table["id"].tolist() == [5537738593028843009, 7]
