import numpy as np
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from numpy.testing import assert_allclose

from starfold import sky


@pytest.mark.parametrize("center", [(56.0, 24.0), (0.0, -10.0), (200.0, 89.9), (10.0, -90.0)])
def test_recentring_equals_astropy_offset_frame(center):
    rng = np.random.default_rng(0)
    ra, dec = sky.position_angles(rng.normal(size=(200, 3)))
    pmra, pmdec = rng.normal(0, 20, (2, 200))
    speed = u.mas / u.yr
    stars = SkyCoord(ra * u.deg, dec * u.deg, pm_ra_cosdec=pmra * speed, pm_dec=pmdec * speed)
    moved = stars.transform_to(SkyCoord(*center, unit="deg").skyoffset_frame())

    assert_allclose(sky.recenter(ra, dec, center), [moved.lon.deg, moved.lat.deg], atol=1e-9)
    assert_allclose(
        sky.recenter_motion(ra, dec, pmra, pmdec, center),
        [moved.pm_lon_coslat.to_value(speed), moved.pm_lat.to_value(speed)],
        atol=1e-6,
    )


def test_mean_position_across_the_seam_and_around_a_pole():
    assert sky.mean_position([357, 1], [0, 0]) == pytest.approx((359, 0))
    assert sky.mean_position([0, 120, 240], [-88] * 3)[1] == pytest.approx(-90)


def test_wrap_keeps_longitudes_near_the_middle():
    assert_allclose(sky.wrap([359, 1, 170], 0), [-1, 1, 170])
    assert_allclose(sky.wrap([359, 1], 350), [359, 361])


def test_a_cap_is_a_field_and_the_whole_sky_is_not():
    ra, dec = sky.position_angles(np.random.default_rng(1).normal(size=(2000, 3)))
    assert not sky.is_field(ra, dec)
    assert sky.is_field(ra[dec > 30], dec[dec > 30])
