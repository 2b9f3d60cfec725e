"""The version, from the package's metadata, which is slow enough to import to keep apart."""

from importlib.metadata import version

__version__ = version("starfold")
