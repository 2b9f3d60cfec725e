"""Geometry on the sphere, so that RA 0/360 and the poles are nothing special.

Angles are in degrees. Proper motion in right ascension includes the factor cos(dec).
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "is_field",
    "mean_position",
    "motion_components",
    "motion_vectors",
    "position_angles",
    "position_vectors",
    "recenter",
    "recenter_motion",
    "wrap",
]

Floats = NDArray[np.float64]


def position_vectors(ra: ArrayLike, dec: ArrayLike) -> Floats:
    """Turn positions into unit vectors.

    Parameters
    ----------
    ra, dec : array-like of shape (n,)

    Returns
    -------
    ndarray of shape (n, 3)
    """
    lon, lat = np.radians(ra, dtype=float), np.radians(dec, dtype=float)
    cos_lat = np.cos(lat)
    return np.stack([cos_lat * np.cos(lon), cos_lat * np.sin(lon), np.sin(lat)]).T


def position_angles(vectors: Floats) -> tuple[Floats, Floats]:
    """Turn vectors of any length into positions.

    Parameters
    ----------
    vectors : ndarray of shape (n, 3)

    Returns
    -------
    ra, dec : ndarray of shape (n,)
        With `ra` from 0 to 360.
    """
    x, y, z = vectors.T
    return np.degrees(np.arctan2(y, x)) % 360, np.degrees(np.arctan2(z, np.hypot(x, y)))


def motion_vectors(ra: ArrayLike, dec: ArrayLike, pmra: ArrayLike, pmdec: ArrayLike) -> Floats:
    """Turn proper motions into vectors that can be compared between positions.

    Parameters
    ----------
    ra, dec, pmra, pmdec : array-like of shape (n,)

    Returns
    -------
    ndarray of shape (n, 3)
        Tangent to the sphere, in the unit of the proper motions.
    """
    east, north = _east_north(ra, dec)
    return np.asarray(east.T * np.asarray(pmra) + north.T * np.asarray(pmdec)).T


def motion_components(ra: ArrayLike, dec: ArrayLike, vectors: Floats) -> tuple[Floats, Floats]:
    """Turn motion vectors into proper motions at the given positions.

    Parameters
    ----------
    ra, dec : array-like of shape (n,)
    vectors : ndarray of shape (n, 3)

    Returns
    -------
    pmra, pmdec : ndarray of shape (n,)
    """
    east, north = _east_north(ra, dec)
    return np.vecdot(vectors, east), np.vecdot(vectors, north)


def mean_position(ra: ArrayLike, dec: ArrayLike) -> tuple[float, float]:
    """Return the spherical mean of positions.

    Parameters
    ----------
    ra, dec : array-like of shape (n,)

    Returns
    -------
    ra, dec : float
    """
    lon, lat = position_angles(position_vectors(ra, dec).mean(axis=0))
    return float(lon), float(lat)


def is_field(ra: ArrayLike, dec: ArrayLike) -> bool:
    """Tell a field, which `recenter` can lay flat, from a sample that spans the sky.

    Parameters
    ----------
    ra, dec : array-like of shape (n,)

    Returns
    -------
    bool
        Whether 99% of the positions lie within 75 degrees of their mean.
    """
    vectors = position_vectors(ra, dec)
    cosines = vectors @ position_vectors(*position_angles(vectors.mean(axis=0)))
    return bool(np.mean(cosines > np.cos(np.radians(75))) >= 0.99)


def recenter(ra: ArrayLike, dec: ArrayLike, center: tuple[float, float]) -> tuple[Floats, Floats]:
    """Rotate the sphere so that `center` lies at (0, 0), with north still up.

    Parameters
    ----------
    ra, dec : array-like of shape (n,)
    center : (ra, dec)

    Returns
    -------
    east, north : ndarray of shape (n,)
        The new longitude, from -180 to 180, and latitude.
    """
    east, north = position_angles(position_vectors(ra, dec) @ _rotation(center))
    return wrap(east, 0), north


def recenter_motion(
    ra: ArrayLike, dec: ArrayLike, pmra: ArrayLike, pmdec: ArrayLike, center: tuple[float, float]
) -> tuple[Floats, Floats]:
    """Give proper motions along the axes of `recenter`.

    Near a pole, stars that move together have very different `pmra` and `pmdec`; along these
    axes their motions agree.

    Parameters
    ----------
    ra, dec, pmra, pmdec : array-like of shape (n,)
    center : (ra, dec)

    Returns
    -------
    east, north : ndarray of shape (n,)
    """
    vectors = motion_vectors(ra, dec, pmra, pmdec) @ _rotation(center)
    return motion_components(*recenter(ra, dec, center), vectors)


def wrap(ra: ArrayLike, middle: float) -> Floats:
    """Shift longitudes by whole turns to within 180 degrees of `middle`.

    Parameters
    ----------
    ra : array-like of shape (n,)
    middle : float

    Returns
    -------
    ndarray of shape (n,)
    """
    lon = np.asarray(ra, dtype=float)
    wrapped: Floats = lon - 360 * np.round((lon - middle) / 360)
    return wrapped


def _east_north(ra: ArrayLike, dec: ArrayLike) -> tuple[Floats, Floats]:
    lon, lat = np.radians(ra, dtype=float), np.radians(dec, dtype=float)
    sin_lon, cos_lon, sin_lat = np.sin(lon), np.cos(lon), np.sin(lat)
    east = [-sin_lon, cos_lon, np.zeros_like(lon)]
    north = [-sin_lat * cos_lon, -sin_lat * sin_lon, np.cos(lat)]
    return np.stack(east).T, np.stack(north).T


def _rotation(center: tuple[float, float]) -> Floats:
    return np.column_stack([position_vectors(*center), *_east_north(*center)])
