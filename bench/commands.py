"""Races from file to file: a command against the script that it replaces, start-up included."""

from __future__ import annotations

import subprocess
import sys
from functools import partial
from pathlib import Path

import starfold
from bench.datasets import field
from bench.files import FOLDER, csv_of
from bench.harness import Contender, Race
from starfold._types import Points

#: It reads with the fastest reader, scales as the commands do, and keeps every column.
_SCRIPT = """
import sys, numpy as np, pyarrow.csv, pyarrow.parquet
table = pyarrow.csv.read_csv(sys.argv[1])
X = np.column_stack([table[name] for name in table.column_names[1:]])
low, middle, high = np.percentile(X, [25, 50, 75], axis=0)
X = (X - middle) / (high - low)
{work}
pyarrow.parquet.write_table(table.append_column("result", [result]), sys.argv[2])
"""


def _command(words: str, X: Points) -> Path:
    (job, *options), out = words.split(), Path(FOLDER, "command.parquet")
    columns = ",".join(f"x{column}" for column in range(X.shape[1]))
    files = [str(csv_of(X)), "--columns", columns, "-o", str(out), "--overwrite"]
    run = [sys.executable, "-m", "starfold", job, *files, *options]
    subprocess.run(run, check=True, capture_output=True)
    return out


def _script(work: str, X: Points) -> Path:
    out = Path(FOLDER, "script.parquet")
    subprocess.run([sys.executable, "-c", _SCRIPT.format(work=work), csv_of(X), out], check=True)
    return out


def _rows(path: Path) -> str:
    return f"{len(starfold.read(path)):,} rows"


def _race(words: str, rows: int, peer: str, work: str) -> Race:
    contenders: dict[str, Contender] = {
        "starfold": partial(_command, words),
        peer: partial(_script, work),
    }
    return Race(f"`starfold {words}`", field, (rows, 5), {}, contenders, _rows)


_JOBS = [
    (
        "cluster",
        "hdbscan-rs",
        "from hdbscan_rs import HDBSCAN\n"
        "result = HDBSCAN(min_cluster_size=20, min_samples=11).fit_predict(X)",
    ),
    (
        "cluster --method kmeans --set n_clusters=20",
        "scikit-learn",
        "from sklearn.cluster import KMeans\nresult = KMeans(20).fit_predict(X)",
    ),
    (
        "embed --method pca",
        "scikit-learn",
        "from sklearn.decomposition import PCA\nresult = PCA(2).fit_transform(X)[:, 0].copy()",
    ),
    (
        "outliers",
        "coniferest",
        "from coniferest.isoforest import IsolationForest\n"
        "result = IsolationForest().fit(X).score_samples(X)",
    ),
]

RACES = [_race(words, rows, *peer) for words, *peer in _JOBS for rows in (5000, 500_000)]
