"""Changes tables and their sidecars; makes up formulas and `--set` values."""

import ast
import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout, suppress

import numpy as np
from astropy.table import Table
from python.test_io_archives import TEXTS

import starfold
from fuzz.mutations import INTEGERS, REALS, mutate_bytes, mutate_tree
from oracles.samples import blobs
from starfold.cli import main
from starfold.io.columns import column_values, find_astrometry
from starfold.symbolic._formula import OPERATORS
from starfold.workflows._methods import EMBEDDINGS, METHODS

TABLES = [
    *TEXTS.values(),
    'id,ra,dec,name\n,deg,deg,\n1,56.85,-0.51,"a, b"\n2,-999,NaN,c\n3,57,1e-3,\n',
    "A title\n\n# ra dec plx\n03:47:24 -00:30:36 1.5D+03\n3h47m24s +1d2m3s --\n",
    "RA [deg];DEC [deg];ok\r\n1.234,5;2,5;true\r\n7,25;;FALSE\r\nTotal;;\r\n",
    "1\t2\t3\n4\t5\t6\n",
]
TOKENS = [
    *map(str.encode, ",;|\t\n\r \"'#\\-+.:[](){}0\0~°\ufeff"),
    *(b"1e999", b"nan", b"9" * 20, b"**", b"^9", b"10**9", b"---", b"\n#Column\t", b"&a ", b"*a"),
]
NAMES = (
    "x",
    "",
    "1a",
    "a b",
    "pi",
    "lambda",
    "inf",
    "nan",
    "col",
    "a_b_c",
    "$",
    "\\",
    "{",
    "}",
    "%",
    "λ",
    "\n",
    "[Fe/H]",
)
VALUES = (
    *map(str, INTEGERS + REALS),
    *("none", "true", "auto", "[]", "()", "{}", "{1}", "{[]:1}", "{[]}", "[[1]]", "(1,)", "1j"),
    *("b'1'", "'", "\0", "...", "9" * 400, "9" * 5000, "1,2", "[" * 300, "-" * 9000 + "1"),
    "1" + "+1" * 9000,
)


def _use(table):
    """As the jobs would."""
    starfold.io.provenance(table)
    for name in table.colnames[:8]:
        with suppress(ValueError):
            column_values(table, [name])
    find_astrometry(table, table.colnames)


def table(rng, folder):
    content = rng.choice(TABLES).encode()
    for _ in range(rng.choice((1, 1, 2, 5))):
        content = mutate_bytes(rng, content, TOKENS)
    (folder / "table.csv").write_bytes(content)
    yield re.sub(r"(.{1,8}?)\1{20,}", r"<\1...>", repr(content))[:300]
    with suppress(ValueError):
        _use(starfold.read(folder / "table.csv", images=rng.random() < 0.2))
    yield "in pieces"
    with suppress(ValueError):
        list(starfold.io.Catalog(folder / "table.csv", piece_size=rng.choice((20, 200))))


def sidecar(rng, folder):
    """Whatever it holds, the values are read as they are."""
    rows = Table({"ra": [1.5, 2.5], "G": [3, 4]}, units=["deg", "mag"])
    starfold.io.record(rows, job="cluster", parameters={"eps": 1})
    starfold.io.write(rows, folder / "table.csv")
    path = folder / "table.csv.meta.json"
    if rng.random() < 0.5:
        yield mutate_tree(rng, notes := json.loads(path.read_text()))
        path.write_text(json.dumps(notes))
    else:
        path.write_bytes(mutate_bytes(rng, path.read_bytes(), TOKENS))
        yield repr(path.read_bytes())[:300]
    found = starfold.read(folder / "table.csv")
    assert found["ra"].tolist() == [1.5, 2.5]
    with suppress(ValueError):
        _use(found)
    starfold.io.write(found, folder / "copy.csv")


def _symbols(rng, depth):
    code = rng.randrange(len(OPERATORS)) if depth else rng.randrange(2)
    if code < 2:
        return [(code, rng.randrange(3) if code else rng.choice((*REALS, *INTEGERS, np.pi / 3)))]
    operands = 2 if code <= OPERATORS.index("power") else 1
    return [symbol for _ in range(operands) for symbol in _symbols(rng, depth - 1)] + [(code, 0)]


def _evaluate(text, columns):
    """By NumPy, with each number a float. Anything but arithmetic on the columns is an error."""
    operators = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply}
    operators |= {ast.Div: np.divide, ast.Pow: np.power}

    def value(node):
        match node:
            case ast.BinOp(left, op, right):
                return operators[type(op)](value(left), value(right))
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.Call(ast.Name(name), [operand]):
                return getattr(np, name)(value(operand))
            case ast.Subscript(ast.Name("col"), ast.Constant(name)):
                return columns[name]
            case ast.Name(name):
                return (columns | {"pi": np.pi, "inf": np.inf, "nan": np.nan})[name]
        return np.float64(node.value)

    return value(ast.parse(text, mode="eval").body)


def formula(rng, folder):
    """Whatever the names and constants, its text computes it, and its LaTeX is closed."""
    codes, values = zip(*_symbols(rng, rng.randrange(4)), strict=True)
    names = [
        name + rng.choice(("", "", *NAMES)) + "_" * i for i, name in enumerate(rng.sample(NAMES, 3))
    ]
    found = starfold.Formula((np.array(codes), np.array(values, float)), names)
    yield f"{names} {codes} {values}"
    row = [rng.uniform(0.1, 0.9) for _ in names]
    for part in (found, *found.sides()):
        yield (text := part.text())
        computed, expected = _evaluate(text, dict(zip(names, row, strict=True))), part([row])[0]
        assert np.isclose(computed, expected, 1e-6, 1e-9) or not np.isfinite(expected)
        yield (latex := part.latex(rng.choice((None, 1, 3, 17))))
        bare = re.sub(r"\\.", "", latex)
        depths = np.cumsum([0, *((mark == "{") - (mark == "}") for mark in bare)])
        assert (depths.min(), depths[-1], {*bare} & {*"$%\n"}) == (0, 0, set())


def setting(rng, folder):
    """The command succeeds, or fails in one line with status 2."""
    command, methods = rng.choice([("cluster", METHODS), ("embed", EMBEDDINGS)])
    method = rng.choice(list(methods))
    keys = list(getattr(starfold, methods[method].estimator)().get_params())
    # A valid count of steps may rightly take for ever.
    key = rng.choice([key for key in keys if not re.search("iter|epochs|n_init|sample_rate", key)])
    value = rng.choice(VALUES)
    Table(blobs(40, 2), names=["a", "b"]).write(folder / "table.csv")
    yield f"{command} --method {method} --set {key}={value:.40}"
    line = [command, str(folder / "table.csv"), "--columns", "a,b", "--method", method]
    line += ["-o", str(folder / "out.csv"), "--set", f"{key}={value}"]
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as told:
        status = main(line)
    assert status == 0 or (status, told.getvalue().count("starfold: error")) == (2, 1)
