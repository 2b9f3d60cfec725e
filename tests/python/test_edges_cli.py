"""A command ends well, or with one line and status 2, whatever its file and settings."""

import io
import re
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from astropy.table import Table
from edges.answers import assert_numbers
from edges.inputs import ROWS, hostile_rows
from edges.trials import FOREIGN, Trial, assert_no_faults, pytestmark  # noqa: F401

import starfold
from starfold.cli import main
from starfold.workflows._methods import EMBEDDINGS, METHODS, OUTLIERS

COMMANDS = {"cluster": METHODS, "embed": EMBEDDINGS, "outliers": OUTLIERS}
#: Each job's words, and its estimator.
JOBS = {
    f"{command} --method {name}": method.estimator
    for command, methods in COMMANDS.items()
    for name, method in methods.items()
} | {"formula": "ImplicitRegressor", "formula --target y": "SymbolicRegressor"}
QUICK = {
    "SymbolicRegressor": "max_evaluations=200",
    "ImplicitRegressor": "max_evaluations=20",
    "Autoencoder": "max_iter=2",
    "VariationalAutoencoder": "max_iter=2",
    "TSNE": "max_iter=100 perplexity=5",
    "UMAP": "n_epochs=10",
}
NUMBERS = ["0", "-1", "1e999", "nan", "9223372036854775808", "1e-320"]
VALUES = [*NUMBERS, "none", "text", "[1]", "{1:2}", "{[1]}", "1j", "(" * 300]
TABLES = {
    name: rows
    for name, rows in hostile_rows().items()
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and 1 <= rows.shape[1] <= 3
}
TEXTS = ["", "\n", "x,y", "x,y\n1,2", "x,y\n,\n,", "1", "x\n1\n2", "x,x\n1,2\n3,4", "x,y\na,b\nc,d"]
#: The options that take a number, after the words that they need.
OPTIONS = [
    "cluster --clip",
    "cluster --errors x,y,z --method kmeans --resample",
    "outliers --contamination",
    "outliers --threshold",
    "outliers --top",
    "outliers --missing",
]


def command(words):
    """Whether it wrote out.fits, which must then hold no number that is not finite."""
    (out := Path("out.fits")).unlink(missing_ok=True)
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as stderr:
        status = main([*words.split(), "-o", "out.fits", "--overwrite"])
    errors = re.findall("starfold: error:.*", stderr.getvalue())
    assert (status, len(errors), out.exists()) in ((0, 0, True), (2, 1, False)), errors
    assert not re.search(FOREIGN, "".join(errors)), errors
    for column in starfold.read(out).itercols() if status == 0 else ():
        if column.name not in "xyz":
            assert_numbers(np.ma.compressed(np.ma.array(column)), column.name)
    return status == 0


def run(job, rows, more=""):
    table = Table(rows, names=list("xyz")[: rows.shape[1]])
    table.write("in.fits", overwrite=True)
    name, *options = job.split()
    given = f"in.fits --columns {','.join(table.colnames)} {' '.join(options)}"
    if command(f"{name} {given} --set n_jobs=1 {QUICK.get(JOBS.get(job), '')} {more}"):
        assert len(starfold.read("out.fits")) == len(rows)


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    """It also imports what the commands need, which every child then has."""
    with chdir(tmp_path_factory.mktemp("edges")):
        for name in COMMANDS:
            run(name, ROWS, f"--save {name}.model")
        yield


def on_tables(jobs, more=""):
    return [
        Trial(f"{job} {more}: {name}", partial(run, job, rows, more))
        for job in jobs
        for name, rows in TABLES.items()
    ]


def test_degenerate_tables():
    assert_no_faults(on_tables(JOBS), 60)


def test_figures_and_comparisons_of_degenerate_tables():
    drawn = on_tables([*COMMANDS, "formula", "formula --target y"], "--plot figure.png")
    assert_no_faults(drawn + on_tables(["compare"]), 1000)


def test_models_applied_to_degenerate_tables():
    def apply(name, rows):
        Table(rows, names=list("xyz")[: rows.shape[1]]).write("new.fits", overwrite=True)
        command(f"apply {name}.model new.fits")

    trials = [
        Trial(f"{name}: {label}", partial(apply, name, rows))
        for name in COMMANDS
        for label, rows in TABLES.items()
    ]
    assert_no_faults(trials, 10)


def test_tiny_text_files():
    def read(words, text):
        Path("in.csv").write_text(text)
        command(f"{words} in.csv")

    trials = [
        Trial(f"{words}: {text!r}", partial(read, words, text))
        for words in [*COMMANDS, "formula", "compare", "apply embed.model"]
        for text in TEXTS
    ]
    assert_no_faults(trials, 5)


def test_extreme_settings():
    trials = [
        Trial(f"{job} {name}={value:.24}", partial(run, job, ROWS, f"{name}={value}"))
        for job, estimator in JOBS.items()
        for name in getattr(starfold, estimator)().get_params()
        for value in VALUES
    ]
    assert_no_faults(trials, 160)


def test_extreme_options():
    given = [f"{option}={number}" for option in OPTIONS for number in NUMBERS]
    assert_no_faults([Trial(job, partial(run, job, abs(ROWS))) for job in given], 4)
