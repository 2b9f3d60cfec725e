"""Catalogue files in and out, as astropy tables."""

from starfold.io._catalog import Catalog
from starfold.io._provenance import provenance, record
from starfold.io._read import read
from starfold.io._write import write

__all__ = ["Catalog", "provenance", "read", "record", "write"]
