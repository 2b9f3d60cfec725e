"""A small real catalogue to try things on."""

from __future__ import annotations

from pathlib import Path

from astropy.table import Table

from starfold.io import read

__all__ = ["DEMO_PATH", "demo_sample"]

DEMO_PATH = Path(__file__).with_name("hipparcos_sample.fits.gz")


def demo_sample() -> Table:
    """Load 4,932 Hipparcos stars around Taurus and Perseus.

    They are all the stars with 30 < RA < 90, 0 < Dec < 55 and a parallax above 4 mas in the new
    reduction of the Hipparcos data. Credit: ESA; van Leeuwen 2007, A&A 474, 653.

    Returns
    -------
    astropy.table.Table
        ``hip``, ``ra``, ``dec``, ``parallax``, ``pmra``, ``pmdec``, ``hp_mag`` and ``b_v``.
    """
    return read(DEMO_PATH)
