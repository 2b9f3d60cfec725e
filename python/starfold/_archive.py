"""Reading an .npz archive that may be damaged, in memory proportional to the file's size."""

from __future__ import annotations

import json
import math
import os
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from starfold._state import require

# `save` does not compress, but another tool may have packed the file again.
_MOST_INFLATION, _SPARE_BYTES, _SPARE_VALUES = 20, 1 << 24, 1 << 18
_TOO_PACKED = "if you trust it, store its entries without compression"


class Archive:
    """Hands out each entry once, after checking its header against its size."""

    def __init__(self, stream: BinaryIO) -> None:
        self._size = self._limit = os.fstat(stream.fileno()).st_size
        self._file = ZipFile(stream)
        entries = self._file.infolist()
        self._unread = {entry.filename.removesuffix(".npy"): entry for entry in entries}
        methods = {entry.compress_type for entry in entries}
        # zipfile unpacks the other methods without any bound.
        require(methods <= {ZIP_STORED, ZIP_DEFLATED}, "it is compressed by an unusual method")
        claim = f"its {self._size:,} bytes claim to hold {sum(e.file_size for e in entries):,}"
        if ZIP_DEFLATED in methods:
            self._limit = _MOST_INFLATION * self._size + _SPARE_BYTES
            claim += f"; {_TOO_PACKED}"
        require(sum(entry.file_size for entry in entries) <= self._limit, claim)

    def array(self, name: str) -> NDArray[Any]:
        """In C order and the machine's byte order, as the core reads it."""
        require(name in self._unread, f"its entry {name!r:.50} is missing, or is used twice")
        entry = self._unread.pop(name)
        with self._file.open(entry) as stream:
            is_first = npy.read_magic(stream) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            sides, _, dtype = read_header(stream)
            stored = entry.file_size - stream.tell()
            require(
                math.prod(sides) * dtype.itemsize == stored
                and math.prod(max(abs(side), 1) for side in sides) <= self._limit,
                f"its entry {name!r:.50} has {stored:,} bytes for {dtype} of shape {sides}",
            )
            stream.seek(0)
            values = npy.read_array(stream, allow_pickle=False)
        return np.require(values, dtype.newbyteorder("="), "C")

    def json(self, name: str) -> Any:
        text = self.array(name).tobytes()
        # As a Python object, each value takes tens of times the room of its text.
        values = sum(map(text.count, b",[{"))
        require(values <= self._size + _SPARE_VALUES, f"it has {values:,} values; {_TOO_PACKED}")
        return json.loads(text)
