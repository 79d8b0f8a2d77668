import warnings

import numpy as np
import pytest
from frames import D65_MATRIX

from wbedge.correction.brightness import gain_toward_mid_grey
from wbedge.imaging.colour import SRGB_TO_XYZ, decode_srgb, white_xyz
from wbedge.imaging.metrics import angle_deg, delta_e_2000
from wbedge.imaging.sensor import SensorProfile, generic_sensor


def test_delta_e_agrees_with_colour_science():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        colour = pytest.importorskip("colour")
    first, second = np.random.default_rng(0).random((2, 5000, 3))
    labs = [colour.XYZ_to_Lab(colour.sRGB_to_XYZ(rgb)) for rgb in (first, second)]
    differences = np.abs(delta_e_2000(first, second) - colour.delta_E(*labs, method="CIE 2000"))
    # The formula jumps where two hues are opposite, and the two whites differ in the fourth digit.
    assert np.quantile(differences, 0.999) < 0.02


def test_angle():
    assert angle_deg([[1, 0, 0], [0, 0, 0]], [[1, 1, 0], [1, 1, 1]]) == pytest.approx([45, 0])


@pytest.mark.parametrize(("kelvin", "xy"), [(2856, (0.4476, 0.4074)), (6504, (0.3127, 0.3290))])
def test_the_locus_passes_through_the_standard_illuminants(kelvin, xy):
    white = white_xyz(kelvin)
    assert white[:2] / white.sum() == pytest.approx(xy, abs=5e-4)


def test_a_profile_recovers_srgb_under_d65():
    sensor = SensorProfile.from_matrices("test", {6500: D65_MATRIX})
    srgb = np.array([0.6, 0.3, 0.1])
    camera = D65_MATRIX @ SRGB_TO_XYZ @ srgb / (D65_MATRIX @ white_xyz(6500))[1]
    assert sensor.matrix_at(6500) @ (camera / sensor.neutral_at(6500)) == pytest.approx(
        srgb, abs=2e-3
    )


def test_two_matrices_are_interpolated_in_mired():
    warm = D65_MATRIX * [[1.2], [1], [0.9]]
    sensor = SensorProfile.from_matrices("test", {2850: warm, 6500: D65_MATRIX})
    share = (1 / 3800 - 1 / 6500) / (1 / 2850 - 1 / 6500)
    neutral = (share * warm + (1 - share) * D65_MATRIX) @ white_xyz(3800)
    assert sensor.neutral_at(3800) == pytest.approx(neutral / neutral[1])


@pytest.mark.parametrize("kelvin", [2400, 3000, 5200, 8000])
def test_gains_lead_back_to_their_temperature(kelvin):
    red, _, blue = 1 / generic_sensor().neutral_at(kelvin)
    assert generic_sensor().kelvin_of(red, blue) == pytest.approx(kelvin, rel=0.01)


@pytest.mark.parametrize("spread", [0.1, 1, 2])
def test_brightening_reaches_mid_grey_or_stops_at_one_percent_clipped(spread):
    linear = np.minimum(0.01 * np.random.default_rng(0).lognormal(0, spread, (300, 400, 1)), 1)
    picture = np.round(255 * linear ** (1 / 2.2)).astype(np.uint8).repeat(3, 2)
    before = decode_srgb(picture / 255)
    after = before * gain_toward_mid_grey(picture)
    newly_clipped = (after >= 1).mean() - (before >= 1).mean()
    assert newly_clipped <= 0.01
    assert after.mean() == pytest.approx(0.18, rel=0.01) or newly_clipped > 0.006
