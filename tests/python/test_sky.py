import numpy as np
import pytest
from astropy import units as u
from astropy.coordinates import Distance, SkyCoord
from numpy.testing import assert_allclose

import starfold
from starfold import sky
from starfold._lengths import length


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


def test_space_positions_velocities_and_separations_equal_astropys():
    rng = np.random.default_rng(2)
    ra, dec = sky.position_angles(rng.normal(size=(200, 3)))
    parallax, (pmra, pmdec) = rng.uniform(1, 9, 200), rng.normal(0, 20, (2, 200))
    stars = SkyCoord(
        ra * u.deg,
        dec * u.deg,
        Distance(parallax=parallax * u.mas),
        pm_ra_cosdec=pmra * u.mas / u.yr,
        pm_dec=pmdec * u.mas / u.yr,
        radial_velocity=np.zeros(200) * u.km / u.s,
    )
    assert_allclose(sky.cartesian(ra, dec, parallax), stars.cartesian.xyz.to_value("pc").T)
    velocities = sky.tangential_velocity(pmra / 1000 * u.arcsec / u.yr, pmdec, parallax)
    vectors = sky.motion_vectors(ra, dec, *velocities)
    assert_allclose(vectors, stars.velocity.d_xyz.to_value("km/s").T, atol=1e-9)
    found = sky.separation(stars.ra.to("rad"), stars.dec, (ra[0], dec[0]))
    assert_allclose(found, stars.separation(stars[0]).deg, atol=1e-12)
    assert sky.separation(10, 1e-9, (10, 0)) == pytest.approx(1e-9)


def test_radii_take_angles_and_lengths():
    inside = sky.within([359.99, 0.02, 180], [0, 0, 0], (0, 0), 1 * u.arcmin)
    assert inside.tolist() == [True, False, False]
    assert sky.angular_radius(1 * u.au, parallax=7) == pytest.approx(7 / 3.6e6)
    with pytest.raises(ValueError, match="needs a parallax"):
        sky.angular_radius(10 * u.pc)


def test_gaps_and_impossible_parallaxes_are_never_data():
    ra = np.ma.array([10, 20, -999], mask=[0, 0, 1])
    assert sky.mean_position(ra, [0, 0, 50]) == pytest.approx((15, 0))
    assert sky.mean_position(ra, [0, 0, 50], weights=[0, 1, 1]) == pytest.approx((20, 0))
    assert np.isnan(sky.cartesian(ra, [0, 0, 0], [0, -1, 5])[:, 0]).all()
    assert sky.position_angles(np.array([1, -1e-20, 0]))[0] == 0


def test_a_length_takes_the_unit_of_the_rows():
    def columns(*units):
        return {"count": 2, "names": None, "units": list(units) or None}, {"metric": "euclidean"}

    assert length("eps", 1 * u.deg, *columns("rad", "rad")) == pytest.approx(np.pi / 180)
    assert length("eps", 3, *columns()) == 3
    for units in [(), ("pc", "kpc"), ("deg", "deg")]:
        with pytest.raises(ValueError, match="eps is in pc"):
            length("eps", 1 * u.pc, *columns(*units))


def test_arguments_broadcast():
    three = [1, 2, 4]
    assert_allclose(sky.cartesian(10, 20, three), sky.cartesian([10] * 3, [20] * 3, three))
    one_by_one = [sky.motion_vectors(10, 20, pm, 1) for pm in three]
    assert_allclose(sky.motion_vectors(10, 20, three, 1), one_by_one)
    ra = np.array([[1.0, 2, 3], [4, 5, 6]])
    assert_allclose(sky.separation(ra, 0, (0, 0)), ra)
    assert_allclose(sky.recenter(ra, 0, (1, 0))[0], ra - 1, atol=1e-12)


def test_a_centre_may_be_a_skycoord_and_an_angle_in_hours():
    center = SkyCoord(15, 0, unit="deg").galactic
    assert_allclose(sky.separation([1, 2] * u.hour, 0, center), [0, 15], atol=1e-9)
    with pytest.raises(ValueError, match="negative"):
        sky.mean_position([0, 10], [0, 0], [1, -3])


def test_a_declination_past_the_pole_is_refused():
    with pytest.raises(ValueError, match="from -90 to 90 degrees, but one is 120"):
        sky.separation([10, 45], [45, 120], (0, 0))
    with pytest.raises(ValueError, match="but one is -91"):
        sky.recenter([10], [45], (0, -91))


def test_an_error_may_reach_past_the_pole():
    table = {"ra": [0.0, 90, 180], "dec": [89.99, 89.9, 89.8], "dec_error": [3.6e5] * 3}
    prepared = starfold.prepare(table | {"ra_error": [0.0] * 3}, "ra,dec", scale="none")
    variances = np.trace(prepared.covariances(), axis1=1, axis2=2)
    np.testing.assert_allclose(np.sqrt(variances), 0.1, rtol=1e-4)
