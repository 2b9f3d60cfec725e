"""Geometry on the sphere, so that RA 0/360 and the poles are nothing special.

Plain numbers are in degrees, mas and mas/yr; quantities and columns with units are converted, and
masked cells give NaN. Proper motion in right ascension includes the factor cos(dec).
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from starfold._input import as_numbers, unit_of, without_infinities
from starfold._types import Data, Floats

__all__ = [
    "angular_radius",
    "cartesian",
    "is_field",
    "mean_position",
    "motion_components",
    "motion_vectors",
    "position_angles",
    "position_vectors",
    "recenter",
    "recenter_motion",
    "separation",
    "tangential_velocity",
    "within",
    "wrap",
]

_KM_PER_S = 149_597_870.7 / (365.25 * 86_400)  # An astronomical unit a Julian year.


def position_vectors(ra: ArrayLike, dec: ArrayLike) -> Floats:
    """Turn positions into unit vectors.

    Parameters
    ----------
    ra, dec : array-like of shape (n,)

    Returns
    -------
    ndarray of shape (n, 3)
    """
    lon, lat = _radians(ra, dec)
    cos_lat = np.cos(lat)
    return _vectors(cos_lat * np.cos(lon), cos_lat * np.sin(lon), np.sin(lat))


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
    x, y, z = np.moveaxis(vectors, -1, 0)
    ra = np.degrees(np.arctan2(y, x)) % 360 % 360  # Just below 0 first rounds to 360.
    return ra, np.degrees(np.arctan2(z, np.hypot(x, y)))


def motion_vectors(ra: ArrayLike, dec: ArrayLike, pmra: ArrayLike, pmdec: ArrayLike) -> Floats:
    """Turn proper motions into vectors that can be compared between positions.

    Parameters
    ----------
    ra, dec, pmra, pmdec : array-like of shape (n,)

    Returns
    -------
    ndarray of shape (n, 3)
        Tangent to the sphere, in mas/yr.
    """
    east, north = _east_north(ra, dec)
    return east * _plain(pmra, "mas/yr")[..., None] + north * _plain(pmdec, "mas/yr")[..., None]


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


def mean_position(ra: ArrayLike, dec: ArrayLike, weights: ArrayLike = 1) -> tuple[float, float]:
    """Return the spherical mean of the positions that have no gap.

    Parameters
    ----------
    ra, dec : array-like of shape (n,)
    weights : array-like of shape (n,), optional

    Returns
    -------
    ra, dec : float
    """
    if ((weights := as_numbers(weights, "weights")) < 0).any():
        raise ValueError("weights must not be negative")
    vectors = (position_vectors(ra, dec) * weights[..., None]).reshape(-1, 3).T
    if not (total := np.sum(np.where(np.isnan(vectors[0]), 0, vectors), axis=1)).any():
        raise ValueError("there is no position to take the mean of")
    lon, lat = position_angles(total)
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
    if not len(vectors := vectors[~np.isnan(vectors[:, 0])]):
        return False
    cosines = vectors @ position_vectors(*position_angles(vectors.mean(axis=0)))
    return bool(np.mean(cosines > np.cos(np.radians(75))) >= 0.99)


def recenter(ra: ArrayLike, dec: ArrayLike, center: Data) -> tuple[Floats, Floats]:
    """Rotate the sphere so that `center` lies at (0, 0), with north still up.

    Parameters
    ----------
    ra, dec : array-like of shape (n,)
    center : (ra, dec) or SkyCoord

    Returns
    -------
    east, north : ndarray of shape (n,)
        The new longitude, from -180 to 180, and latitude.
    """
    east, north = position_angles(position_vectors(ra, dec) @ _rotation(*_pair(center)))
    return wrap(east, 0), north


def recenter_motion(
    ra: ArrayLike, dec: ArrayLike, pmra: ArrayLike, pmdec: ArrayLike, center: Data
) -> tuple[Floats, Floats]:
    """Give proper motions along the axes of `recenter`.

    Near a pole, stars that move together have very different `pmra` and `pmdec`; along these
    axes their motions agree.

    Parameters
    ----------
    ra, dec, pmra, pmdec : array-like of shape (n,)
    center : (ra, dec) or SkyCoord

    Returns
    -------
    east, north : ndarray of shape (n,)
    """
    (lon, lat), (middle, tilt) = _radians(ra, dec), _radians(*_pair(center))
    # The bearing of the new north pole, from each position.
    turn = np.arctan2(
        np.sin(tilt) * np.sin(lon - middle),
        np.sin(tilt) * np.sin(lat) * np.cos(lon - middle) + np.cos(tilt) * np.cos(lat),
    )
    sin, cos = np.sin(turn), np.cos(turn)
    east, north = _plain(pmra, "mas/yr"), _plain(pmdec, "mas/yr")
    return cos * east - sin * north, sin * east + cos * north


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
    lon = _plain(ra, "deg")
    wrapped: Floats = lon - 360 * np.round((lon - _plain(middle, "deg")) / 360)
    return wrapped


def separation(ra: ArrayLike, dec: ArrayLike, center: Data) -> Floats:
    """Return the angles from `center` in degrees, which are accurate however small or large.

    Parameters
    ----------
    ra, dec : array-like of shape (n,)
    center : (ra, dec) or SkyCoord
        One position, or one for each row.
    """
    here, there = position_vectors(ra, dec), position_vectors(*_pair(center))
    chords = (np.linalg.norm(here + sign * there, axis=-1) for sign in (-1, 1))
    return np.asarray(2 * np.degrees(np.arctan2(*chords)))


def angular_radius(radius: Data, parallax: Data = None) -> Floats:
    """Return a radius in degrees.

    Parameters
    ----------
    radius : float or Quantity
        An angle; or a length, such as ``10 * u.pc``, seen from the distance of `parallax`.
    parallax : float or Quantity, optional
    """
    if not unit_of(radius) or not radius.unit.is_equivalent("pc"):
        return _plain(radius, "deg")
    if parallax is None:
        raise ValueError(f"a radius in {radius.unit} needs a parallax, to be an angle")
    return np.asarray(np.degrees(np.arctan(_plain(radius, "pc") / _distance(parallax))))


def within(
    ra: ArrayLike, dec: ArrayLike, center: Data, radius: Data, parallax: Data = None
) -> NDArray[np.bool_]:
    """Return which positions lie in a cone.

    Parameters
    ----------
    ra, dec : array-like of shape (n,)
    center : (ra, dec) or SkyCoord
    radius, parallax
        As in `angular_radius`.
    """
    return separation(ra, dec, center) <= angular_radius(radius, parallax)


def cartesian(ra: ArrayLike, dec: ArrayLike, parallax: ArrayLike) -> Floats:
    """Return positions in space, at the distance 1 / parallax.

    Parameters
    ----------
    ra, dec, parallax : array-like of shape (n,)

    Returns
    -------
    ndarray of shape (n, 3)
        In parsecs, with x towards (0, 0) and z to the north pole. A parallax that is not above
        zero gives NaN.
    """
    return position_vectors(ra, dec) * _distance(parallax)[..., None]


def tangential_velocity(
    pmra: ArrayLike, pmdec: ArrayLike, parallax: ArrayLike
) -> tuple[Floats, Floats]:
    """Return the velocities across the line of sight, at the distance 1 / parallax.

    Parameters
    ----------
    pmra, pmdec, parallax : array-like of shape (n,)

    Returns
    -------
    east, north : ndarray of shape (n,)
        In km/s. A parallax that is not above zero gives NaN.
    """
    factor = _KM_PER_S * _distance(parallax) / 1000
    return _plain(pmra, "mas/yr") * factor, _plain(pmdec, "mas/yr") * factor


def _plain(values: Data, unit: str) -> Floats:
    numbers = without_infinities(as_numbers(values, "a coordinate")).astype(np.float64, copy=False)
    if unit_of(values) == "h" and unit == "deg":  # As archives mark a right ascension.
        return np.asarray(15 * numbers)
    return np.asarray(numbers * values.unit.to(unit)) if unit_of(values) else numbers


def _radians(ra: Data, dec: Data) -> tuple[Floats, Floats]:
    degrees = _plain(dec, "deg")
    if (beyond := np.abs(degrees) > 90 + 1e-5).any():  # Radians round past the pole.
        raise ValueError(
            f"a declination must be from -90 to 90 degrees, but one is {degrees[beyond][0]:g}"
        )
    lon, lat = np.broadcast_arrays(np.radians(_plain(ra, "deg")), np.radians(degrees))
    return lon, lat


def _distance(parallax: Data) -> Floats:
    angles = _plain(parallax, "mas")
    return np.asarray(1000 / np.where(angles > 1e-300, angles, np.nan))


def _east_north(ra: ArrayLike, dec: ArrayLike) -> tuple[Floats, Floats]:
    lon, lat = _radians(ra, dec)
    sin_lon, cos_lon, sin_lat = np.sin(lon), np.cos(lon), np.sin(lat)
    east = _vectors(-sin_lon, cos_lon, np.zeros_like(lon))
    return east, _vectors(-sin_lat * cos_lon, -sin_lat * sin_lon, np.cos(lat))


def _vectors(*parts: Floats) -> Floats:
    """Along a last axis, though each part stays contiguous, which is quicker."""
    return np.moveaxis(np.stack(parts), 0, -1)


def _pair(center: Data) -> tuple[Data, Data]:
    """The angles of a pair or of a SkyCoord."""
    ra, dec = (center.icrs.ra, center.icrs.dec) if hasattr(center, "frame") else center
    return ra, dec


def _rotation(ra: Data, dec: Data) -> Floats:
    return np.column_stack([position_vectors(ra, dec), *_east_north(ra, dec)])
