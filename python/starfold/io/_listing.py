"""The files of a catalogue that is a file, a folder, a pattern or a HATS tree, in order."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote

from starfold.io._formats import format_of

Paths: TypeAlias = "str | os.PathLike[str] | Sequence[str | os.PathLike[str]]"

_OTHER_ENDINGS = (".npy", ".pq", ".parq")
_HIDDEN = (".", "_")  # Drafts, and the metadata of Parquet data sets.
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"


def list_files(source: Paths) -> list[Path]:
    """Numbers in names count as numbers, so part.9 comes before part.10."""
    if not isinstance(source, str | os.PathLike):
        if not source:
            raise ValueError("name at least one file")
        return [file for path in source for file in list_files(path)]
    path = Path(source).expanduser()
    if path.is_dir():
        files = _hats_files(path) or sorted(_tables_in(path), key=_natural)
    elif path.exists() or not re.search(r"[*?[]", str(path)):
        path.stat()
        return [path]
    else:
        matches = sorted(map(Path, glob.glob(str(path), recursive=True)), key=_natural)
        files = [m for m in matches if m.is_file() and not m.name.endswith(".meta.json")]
    if not files:
        raise FileNotFoundError(f"found no table in {path}")
    return files


def is_listed(table: Path, source: Path) -> bool:
    """Whether a table that is yet to be written would be among a folder's or a pattern's files."""
    if not source.exists():
        return table.absolute().match(str(source.absolute()))
    table, folder = table.resolve(), source.resolve()
    if folder not in table.parents or _hats_files(folder):
        return False
    return not any(name.startswith(_HIDDEN) for name in table.relative_to(folder).parts)


def partition_keys(file: Path, root: Path | None) -> dict[str, str | None]:
    """The columns that a partitioned data set keeps only in its folders' names, as in field=7."""
    folders = file.relative_to(root).parts[:-1] if root else ()
    pairs = (name.split("=", 1) for name in folders if "=" in name)
    keys = {unquote(key): unquote(value) for key, value in pairs}
    if "Norder" in keys:  # HATS's say where a file lies, and nothing of its rows.
        return {}
    return {key: None if value == _NO_KEY else value for key, value in keys.items()}


def _tables_in(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith(_HIDDEN):
            continue
        if path.is_dir():
            yield from _tables_in(path)
        elif format_of(path) or path.suffix.lower() in _OTHER_ENDINGS:
            yield path


def _hats_files(folder: Path) -> list[Path]:
    """The leaves in HEALPix order, without the maps, indexes and margins that lie beside them."""
    if (collection := folder / "collection.properties").is_file():
        main = re.search(r"(?m)^hats_primary_table_url\s*=(.*)", collection.read_text("utf-8"))
        folder = folder / Path(main[1].strip()).name if main else folder
    orders = [*folder.glob("dataset/Norder=*"), *folder.glob("Norder=*")]
    return sorted((leaf for order in orders for leaf in _tables_in(order)), key=_on_sky)


def _on_sky(leaf: Path) -> tuple[int, list[Any]]:
    pixel = re.search(r".*Norder=(\d+).*Npix=(\d+)", str(leaf))
    return int(pixel[2]) * 4 ** (29 - int(pixel[1])) if pixel else 0, _natural(leaf)


def _natural(path: Path) -> list[Any]:
    runs = re.split(r"([0-9]+)", path.as_posix())
    return [(int(run), run) if i % 2 else run for i, run in enumerate(runs)]
