"""`load` names what is wrong with a file, before it spends memory on it."""

import io
import tracemalloc
import zipfile

import numpy as np
import pytest

import starfold
from fuzz.models import pack, unpack
from starfold.cli import main
from stored import MODELS


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def refused(path, cause):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=f"not a starfold model, or is damaged: .*{cause}"):
            starfold.load(path)
        assert tracemalloc.get_traced_memory()[1] < 40e6
    finally:
        tracemalloc.stop()


def npy(content, descr="|u1", shape=None):
    header = {"descr": descr, "fortran_order": False, "shape": shape or (len(content),)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    return stream.getvalue() + content


def replace_entry(path, entry, content, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(MODELS["kmeans"]) as old, zipfile.ZipFile(path, "w", method) as new:
        for name in old.namelist():
            new.writestr(name, content if name == f"{entry}.npy" else old.read(name))


def test_truncated_and_foreign_files(path):
    whole = MODELS["hdbscan"].read_bytes()
    for content in (b"ra,dec\n1,2\n", whole[:-1], *(whole[:n] for n in range(0, len(whole), 97))):
        path.write_bytes(content)
        refused(path, "")


def test_a_changed_bit_in_an_array(path):
    whole, centers = MODELS["kmeans"].read_bytes(), unpack(MODELS["kmeans"])[1]["0"].tobytes()
    path.write_bytes(whole.replace(centers, bytes([centers[0] ^ 1]) + centers[1:]))
    refused(path, "CRC")


@pytest.mark.parametrize(
    ("entry", "content", "method", "cause"),
    [
        ("0", lambda: npy(bytes(24), "<f8", (10**9, 1)), 0, "24 bytes for float64"),
        ("0", lambda: npy(b"", "<f8", (10**12, 0)), 0, "0 bytes for float64"),
        ("0", lambda: npy(b"", "|V0", (10**12,)), 0, "0 bytes for"),
        ("0", lambda: npy(bytes(8), "|O", (1,)), 0, "Object arrays"),
        ("0", lambda: npy(bytes(30_000_000)), zipfile.ZIP_DEFLATED, "claim to hold 30,00"),
        ("0", lambda: npy(bytes(24)), zipfile.ZIP_BZIP2, "unusual method"),
        ("model.json", lambda: npy(b"[" * 200_000), 0, "recursion"),
        ("model.json", lambda: npy(b"[" + b"[]," * 10**6), zipfile.ZIP_DEFLATED, "001 values"),
        ("model.json", lambda: npy(b"[]"), 0, "header cannot be list"),
    ],
)
def test_entries_that_lie_or_swell(path, entry, content, method, cause):
    replace_entry(path, entry, content(), method)
    refused(path, cause)


def nested(depth):
    return [nested(depth - 1)] if depth else []


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (7, "holds no estimator"),
        (nested(200), "nested too deeply"),
        ([{"array": "0"}] * 2, "used twice"),
        ({"estimator": ["save", {"dict": {}}, {"dict": {}}]}, "invalid estimator"),
        ({"estimator": ["PCA", {"dict": {}}, {"dict": {"transform": 1}}]}, "hides a method"),
        ({"pipeline": [["first", 1]]}, "not an estimator"),
    ],
)
def test_other_things_than_models(path, model, cause):
    header, arrays = unpack(MODELS["kmeans"])
    pack(path, header | {"model": model}, arrays)
    refused(path, cause)


def find(tree, keys):
    """The container and key of a nested value, whatever wraps each level."""
    for key in keys:
        while isinstance(tree, dict) and key not in tree:
            (tree,) = tree.values()
        parent, tree = tree, tree[key]
    return parent, key


def first_to(value):
    def change(cells):
        cells.flat[0] = value
        return cells

    return change


@pytest.mark.parametrize(
    ("name", "keys", "change", "cause"),
    [
        ("kmeans", [2, "cluster_centers_"], first_to(np.nan), "cluster_centers_: it holds nan"),
        ("kmeans", [2, "n_features_in_"], 2, "count: its size is 1"),
        ("dbscan", [2, "core_sample_indices_"], first_to(8), "holds 8, which is not from 0 to 7"),
        ("dbscan", [2, "labels_"], np.float64, "labels_ cannot be an array of float64"),
        ("hdbscan", [2, "single_linkage_tree_"], first_to(14), "merge 0 of the hierarchy"),
        ("hdbscan", [2, "core_distances_"], lambda a: a[1:], r"shape \(8,\), but has \(7,\)"),
        ("divisive", [2, "_children"], first_to(0), "split 0"),
        ("divisive", [2, "_restarts"], 2**60, "_restarts"),
        ("som", [2, "_grid", 0], 10**9, "cluster_centers_"),
        ("isomap", [2, "_points"], None, "needs the fitted points"),
        ("sparse_neighbors", [2, "_rows", 2], first_to(99), "offsets"),
        ("umap", [2, "_graph", 1], first_to(10**6), "_graph: it holds 1000000"),
        ("isolation_forest", [2, "_trees", 6], first_to(99), "forest is damaged"),
        ("isolation_forest", [2, "_plantings", 0, 1, 0], 10**9, "fewer trees"),
        ("autoencoder", [2, "_model", "widths", 1], 10**6, "layers need"),
        ("convolutional", [2, "_model", "stamps", "channels", 0], 10**6, "layers need"),
        ("symbolic", [2, "programs_", 0, 0], first_to(99), "unknown code 99"),
        ("lof_detector", [2, "_fitted", 1, "_radii"], lambda a: a[1:], "LocalOutlierFactor._radii"),
        ("recipe", [1, "preparation", 1, "sky_axes"], [9], "sky_axes"),
        ("random_state", [1, "random_state", 2], 10**6, "random_state"),
        ("generator", [1, "random_state", "buffer_pos"], -(10**6), "generator"),
        ("unfitted", [1, 1, 1, "connectivity", 1], first_to(3), "holds 3"),
    ],
)
def test_parts_that_do_not_fit_together(path, name, keys, change, cause):
    header, arrays = unpack(MODELS[name])
    parent, key = find(header["model"], keys)
    if callable(change):
        arrays[parent[key]["array"]] = change(arrays[parent[key]["array"]])
    else:
        parent[key] = change
    pack(path, header, arrays)
    refused(path, cause)


def test_a_newer_format_asks_for_an_upgrade(path):
    header, arrays = unpack(MODELS["kmeans"])
    pack(path, header | {"format_version": 99, "written_by": "9.0"}, arrays)
    with pytest.raises(ValueError, match=r"saved by starfold 9\.0; upgrade"):
        starfold.load(path)


def test_the_command_says_so_in_one_line(path, capsys):
    replace_entry(path, "0", npy(bytes(24), "<f8", (3,)))
    assert main(["apply", str(path), "stars.csv"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "cluster_centers_: it must have 2 axes" in line
