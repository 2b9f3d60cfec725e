"""What a command may do to its process, and a library must not: start and end it quickly."""

from __future__ import annotations

import atexit
import gc
import signal
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

#: scikit-learn imports these for functions that no estimator of ours calls.
_DEFERRED = ("scipy.stats", "scipy.special")


def take_over() -> None:
    gc.set_threshold(500_000)  # Most objects are the imported libraries', and last.
    atexit.register(gc.freeze)
    # A batch queue ends a job so, and an unfinished output must not stay behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def is_command() -> bool:
    """Whether the program is the ``starfold`` script or ``python -m starfold``, and no other."""
    file = Path(getattr(sys.modules["__main__"], "__file__", None) or "")
    return (file.parent if file.stem == "__main__" else file).stem == "starfold"


def import_libraries() -> None:
    """Import scikit-learn and Arrow without most of SciPy, and as if there were no pandas.

    That is most of the time that a small file takes. Whatever asks for those later gets them, but
    Arrow goes on taking pandas's objects for plain lists, so only a command may do this.
    """
    stand_ins = {name: _StandIn(name) for name in _DEFERRED if name not in sys.modules}
    sys.modules.update(stand_ins)
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        import_module("sklearn.base")
        import_module("pyarrow").array([])  # Its first array looks for pandas, once.
    finally:
        sys.meta_path.remove(finder)
        for module in stand_ins.values():
            module.withdraw()
    import_module("starfold.io")
    gc.freeze()  # Later collections need not look through the libraries.


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


class _StandIn(ModuleType):
    """Imports the module of its name when anything is asked of it."""

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]

    def __getattr__(self, name: str) -> Any:
        self.withdraw()
        return getattr(import_module(self.__name__), name)
