"""Where a search writes its two tables, and keeps its finished tiles."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from astropy.table import Table

from starfold._atomic import replacing
from starfold.io import Catalog, provenance, write
from starfold.io._formats import format_of
from starfold.io._listing import Paths, list_files
from starfold.io._write import check_destination, check_format

_DEFINITION, _RECEIPT = "search.json", "written.json"


def input_files(catalog: Paths) -> list[Path]:
    """The catalogue's files, without those that a search wrote among them."""
    if not isinstance(catalog, str | os.PathLike | list | tuple):
        raise TypeError(f"a search takes a folder or files, not a {type(catalog).__name__}")
    files = list(dict.fromkeys(list_files(catalog)))
    return [file for file in files if not _is_result(file)] or files


def table_paths(output: Path, first_input: Path) -> tuple[Path, Path]:
    """The files of the clusters and of the members. A folder holds them in the input's format."""
    if output.is_dir() or not (format_of(output) or output.suffix[1:].isalpha()):
        output /= "clusters.fits" if format_of(first_input) == "fits" else "clusters.parquet"
    return output, member_file(output)


def member_file(clusters: Path) -> Path:
    endings = "".join(clusters.suffixes[-2 if clusters.suffix.lower() == ".gz" else -1 :])
    stem = clusters.name.removesuffix(endings)
    return clusters.with_name(("" if stem == "clusters" else f"{stem}_") + f"members{endings}")


def save_json(value: Any, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value))


class Output:
    """Each definition of a search has its own `folder` of tiles, so two are never mixed."""

    def __init__(self, given: Path, files: list[Path], definition: dict[str, Any]) -> None:
        self._given, self._files = given.expanduser(), files
        self._tables = table_paths(self._given, files[0])
        self._definition = json.loads(json.dumps(definition, sort_keys=True, default=repr))
        self.folder = _tiles_of(self._tables[0]).absolute() / _digest(self._definition)
        self._found = self._stamps()

    def check(self, header: Table, fdr: float, overwrite: bool) -> None:
        """Refuse what could not be written, before the long work."""
        inputs = {(stat.st_dev, stat.st_ino) for stat in map(Path.stat, self._files)}
        for path in filter(Path.exists, self._tables):
            if (path.stat().st_dev, path.stat().st_ino) in inputs:
                raise ValueError(f"{path} is the input, which is never replaced; choose another")
        check_format(self._tables[1], header)
        if self._given == self._tables[0] or self._given.is_dir():
            self._check_tables(fdr, overwrite)
        elif self._given.exists():
            raise NotADirectoryError(f"cannot write into {self._given}: it is not a folder")
        else:
            check_destination(self._given, overwrite=False)

    def _check_tables(self, fdr: float, overwrite: bool) -> None:
        # This same search may write again what it wrote before, or was writing when it was killed.
        is_ours = _read(self.folder / _RECEIPT) in ([fdr], [fdr, *self._stamps()])
        changes = "" if self.folder.is_dir() else self._changes()
        for path in self._tables:
            if changes and path.is_file() and not overwrite:
                raise FileExistsError(
                    f"{path} exists, and the search has changed in its {changes}; choose another "
                    "name, or replace it with --overwrite"
                )
            check_destination(path, overwrite=overwrite or is_ours)
        if changes:
            warnings.warn(f"the search has changed in its {changes}, so starts over", stacklevel=4)

    def begin(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        save_json(self._definition, self.folder / _DEFINITION)

    def finish(self, clusters: Table, members: Table, fdr: float, overwrite: bool) -> None:
        """Write the tables, and drop the tiles of the searches that this one replaces."""
        for path, before, now in zip(self._tables, self._found, self._stamps(), strict=True):
            check_destination(path, overwrite=overwrite or before == now)
        save_json([fdr], self.folder / _RECEIPT)
        write(members, self._tables[1], overwrite=True)
        write(clusters, self._tables[0], overwrite=True)
        save_json([fdr, *self._stamps()], self.folder / _RECEIPT)
        for folder in self._others():
            shutil.rmtree(folder)

    def _stamps(self) -> list[int | None]:
        return [path.stat().st_mtime_ns if path.exists() else None for path in self._tables]

    def _others(self) -> dict[Path, Any]:
        found = {path.parent: _read(path) for path in self.folder.parent.glob(f"*/{_DEFINITION}")}
        found.pop(self.folder, None)
        return {folder: kept for folder, kept in found.items() if folder.name == _digest(kept)}

    def _changes(self) -> str:
        differences = [
            [key for key, value in self._definition.items() if other.get(key) != value]
            for other in self._others().values()
        ]
        fewest: list[str] = min(differences, key=len, default=[])
        return " and ".join(fewest)


def _digest(definition: Any) -> str:
    return hashlib.sha256(json.dumps(definition).encode()).hexdigest()[:16]


def _read(path: Path) -> Any:
    with suppress(FileNotFoundError, ValueError):
        return json.loads(path.read_bytes())
    return None


def _is_result(file: Path) -> bool:
    """Only a file with the name or the company of one is opened."""
    if file.suffix == ".npy":  # The sorted stars, which a search that was stopped leaves.
        return (file.parent.parent / _DEFINITION).exists()
    company = member_file(file), _tiles_of(file)
    may_be = "members." in file.name or any(map(Path.exists, company))
    return may_be and provenance(Catalog(file).header).get("job") == "search"


def _tiles_of(clusters: Path) -> Path:
    return clusters.with_name(f"{clusters.name}.tiles")
