"""Sensor profiles: their file, shading and hot pixels, DNG colour, and doing without."""

import json
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fake_cameras import TUNING
from frames import CLIP, D65_MATRIX, ORDERS, lit, mosaic, rationals, reflectances, write_dng
from hypothesis import given
from hypothesis import strategies as st

import wbedge
from wbedge.files.pi_tuning import parse_pi_tuning
from wbedge.files.profiles import parse_profile
from wbedge.imaging.colour import XYZ_TO_SRGB, decode_srgb, white_xyz
from wbedge.imaging.format_names import describe_frames
from wbedge.imaging.frame_pass import FramePass
from wbedge.imaging.lens import SensorFlaws, Shading
from wbedge.imaging.metrics import angle_deg
from wbedge.imaging.sensor import generic_sensor

RELEASED = Path(__file__).parent / "released/sensor-1.json"
UNITY = wbedge.GainField(np.ones((2, 1, 1)), for_srgb=False)
FULL = (1280, 960)


def falloff(width, height):
    """A steep lens whose centre is off to one side, so that a flip matters."""
    down, across = ((np.arange(n) + 0.5) / n for n in (height, width))
    squared = np.add.outer((down - 0.42) ** 2, (across - 0.58) ** 2)[..., None]
    return 1 / (1 + squared * (1.6, 1.2, 1.0)) ** 2


def plain_sensor(flaws):
    matrices = np.broadcast_to(np.eye(3), generic_sensor().matrices.shape)
    return replace(generic_sensor(), matrices=matrices, is_guess=False, flaws=flaws)


def read_out(frame, crop, binning, flip):
    """What a sensor sends, and its Bayer order."""
    left, top, width, height = crop
    frame = frame[top : top + height, left : left + width]
    cells = frame.reshape(height // binning // 2, binning, 2, width // binning // 2, binning, 2)
    frame = cells.mean(axis=(1, 4)).reshape(height // binning, -1).round().astype(np.uint16)
    order = ORDERS[(left + ("h" in flip)) % 2 + 2 * ((top + ("v" in flip)) % 2)]
    return frame[:: -1 if "v" in flip else 1, :: -1 if "h" in flip else 1], order


@pytest.mark.parametrize("crop", [(0, 0, *FULL), (41, 200, 640, 480)])
@pytest.mark.parametrize("binning", [1, 2])
@pytest.mark.parametrize("flip", ["", "h", "v", "hv"])
def test_a_measured_flat_and_dark_correct_any_readout(cli, crop, binning, flip):
    flat = mosaic(0.8 * falloff(*FULL), black=0, white=4095)
    dark = np.zeros_like(flat)
    dark[[201, 300, 300, 439], [41, 100, 102, 360]] = 2000
    flat.tofile("flat.raw"), dark.tofile("dark.raw")
    cli(
        "calibrate",
        "--flat",
        "flat.raw",
        "--dark",
        "dark.raw",
        "--size",
        "1280x960",
        "--format",
        "RG12",
    )
    sensor = plain_sensor(wbedge.read_sensor("sensor.json").flaws)
    frame, order = read_out(
        flat + dark * (flat < 2095) + 800 * (dark > 0) * (flat >= 2095), crop, binning, flip
    )
    # The flip is not given: the Bayer order reveals it.
    layout = describe_frames(frame.shape[::-1], f"S{order}12", readout=wbedge.Readout(crop))
    # An 8-bit code is 1% here, half of the limit.
    frame_pass = FramePass(layout, sensor, depth=16)
    picture = decode_srgb(frame_pass.render(layout.rows_of(frame), UNITY.gains, np.eye(3)) / 65535)
    assert np.abs(picture[1:-1, 1:-1] / 0.8 - 1).max() < 0.02


def test_shading_does_not_look_like_a_second_light():
    gains = 1 / falloff(32, 32).transpose(2, 0, 1) ** np.reshape((1.5, 1, 0.6), (3, 1, 1))
    shaded = plain_sensor(SensorFlaws((192, 128), Shading(np.array([5000.0]), gains[None])))
    scene = lit(reflectances(192, 128), 4000)
    fields = [
        wbedge.create_corrector((192, 128), "SRGGB10", black=64, sensor=sensor)
        .correct(mosaic(frame))
        .gains
        for sensor, frame in (
            (shaded, scene * falloff(192, 128) ** (1.5, 1, 0.6)),
            (plain_sensor(None), scene),
        )
    ]
    assert angle_deg(*fields).max() < 0.6


def test_an_unknown_crop_leaves_shading_off_and_a_misfit_is_refused(cli):
    mosaic(lit(reflectances(), 5000)).tofile("a.raw")
    command = ("correct", "a.raw", *CLIP, "--sensor", RELEASED, "-o", "none")
    assert "shading and hot pixels off: the crop is unknown" in cli(*command)
    assert "shading and hot pixels on" in cli(*command, "--crop", "full")
    assert "does not fit" in cli(*command, "--crop", "150,0,96,64", fails=True)
    assert "binned or not" in cli(*command, "--crop", "0,0,150,64", fails=True)
    with pytest.raises(wbedge.InputError, match="does not fit"):
        wbedge.create_corrector((1920, 1080), "SRGGB10", sensor=RELEASED)


def test_a_released_profile_opens_whole_and_is_written_back_alike(tmp_path):
    wbedge.write_sensor(tmp_path / "copy.json", wbedge.read_sensor(RELEASED))
    for sensor in map(wbedge.read_sensor, (RELEASED, tmp_path / "copy.json")):
        assert sensor.neutral_at(3000).tolist() == [0.8, 1, 0.4]
        assert sensor.matrix_at(6500)[0].tolist() == [1.5, -0.25, -0.25]
        assert (sensor.levels.black, sensor.levels.white) == ((64, 65, 66, 67), 1023)
        assert (sensor.flaws.size, sensor.flaws.pattern) == ((192, 128), "RGGB")
        assert sensor.flaws.hot_pixels.tolist() == [[10, 20]]
        assert sensor.flaws.shading.gains[0, 2].tolist() == [[1, 1.5]]


JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=2),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=6,
)
SHADED_TUNING = {
    "algorithms": [
        *TUNING["algorithms"],
        {
            "rpi.alsc": {
                "luminance_strength": 0.5,
                "luminance_lut": [3] * 16 + [1] * 176,
                "calibrations_Cr": [
                    {"ct": 3000, "table": [2, 3] * 96},
                    {"ct": 5000, "table": [2] * 192},
                ],
            }
        },
    ]
}


@pytest.mark.parametrize("kind", ["profile", "tuning"])
@pytest.mark.parametrize("seed", range(3))
@given(
    path=st.lists(st.integers(0, 99), min_size=5, max_size=5), depth=st.integers(1, 5), junk=JUNK
)
def test_a_damaged_file_is_refused_or_usable(kind, seed, path, depth, junk):
    parse = {"profile": parse_profile, "tuning": parse_pi_tuning}[kind]
    node = content = json.loads(
        RELEASED.read_text() if kind == "profile" else json.dumps(SHADED_TUNING)
    )
    for choice in path[: depth + seed]:
        if isinstance(node, dict | list) and node:
            parent, key = (
                node,
                list(node if isinstance(node, dict) else range(len(node)))[
                    (choice + seed) % len(node)
                ],
            )
            node = parent[key]
    parent[key] = junk
    try:
        sensor = parse(content, "junk.json")
        readout = wbedge.Readout(is_whole=True)
        corrector = wbedge.create_corrector((96, 64), "SRGGB10", sensor=sensor, readout=readout)
    except wbedge.InputError:
        return
    assert np.isfinite(corrector.correct(mosaic(lit(reflectances(), 5000))).gains).all()


def test_a_tunings_shading_is_read_as_libcamera_applies_it():
    shading = parse_pi_tuning(SHADED_TUNING, "imx219.json").flaws.shading
    assert shading.kelvins.tolist() == [3000, 5000]
    assert shading.gains[0, :, :2, :2].tolist() == [[[2, 3], [1, 1.5]], *[[[2, 2], [1, 1]]] * 2]


def test_real_tunings_convert(cli, data):
    for isp, shape in (("vc4", (12, 16)), ("pisp", (32, 32))):
        cli("calibrate", "--sensor", path := data / f"pi-tuning/{isp}/imx219.json")
        ours, theirs = (wbedge.read_sensor(file) for file in ("sensor.json", path))
        assert ours.flaws.size == (3280, 2464) and ours.flaws.shading.gains.shape[2:] == shape
        assert ours.flaws.shading.gains == pytest.approx(theirs.flaws.shading.gains, abs=1e-4)
        assert ours.matrices == pytest.approx(theirs.matrices, abs=1e-5)


@pytest.mark.parametrize("has_forward", [False, True])
def test_dng_colour_matches_colour_hdri(tmp_path, has_forward):
    pytest.importorskip("rawpy")
    dng = pytest.importorskip("colour_hdri.models.dng")
    import colour

    matrices = [(D65_MATRIX * [[1.25], [1], [0.9]] + 0.02).round(4), D65_MATRIX]
    calibrations = [np.diag([1.03, 1, 0.96]), np.diag([0.98, 1, 1.02]) + 0.01]
    balance = np.array([1.1, 1, 0.9])
    forward = np.array([[0.6, 0.25, 0.1142], [0.25, 0.8, -0.05], [0.02, -0.2, 1.0051]])
    forwards = [forward, forward + np.outer([0.05, 0.02, -0.03], [1, -2, 1])]
    tags = [rationals(50723, calibrations[0]), rationals(50724, calibrations[1])]
    tags += [rationals(50727, balance)]
    tags += [rationals(50964 + i, forwards[i]) for i in range(2 * has_forward)]
    frame = mosaic(lit(reflectances(), 5000))
    write_dng(
        tmp_path / "a.dng", frame, matrices={17: matrices[0], 21: matrices[1]}, more_tags=tags
    )
    sensor = wbedge.read_sensor(tmp_path / "a.dng")

    d50, d65 = ((0.9642, 1, 0.8251), np.linalg.inv(XYZ_TO_SRGB).sum(axis=1))
    adapt = colour.adaptation.matrix_chromatic_adaptation_VonKries(d50, d65, "Bradford")
    for kelvin in (2300, 2850, 3000, 3800, 4200, 4700, 5500, 6000, 6500, 9000):
        model = colour.XYZ_to_xy(white_xyz(kelvin)), 2850, 6500, *matrices, *calibrations, balance
        neutral = dng.xy_to_camera_neutral(*model)
        given_forwards = forwards if has_forward else [np.eye(3)] * 2
        to_xyz = dng.matrix_camera_space_to_XYZ(*model, *given_forwards)
        expected = XYZ_TO_SRGB @ adapt @ to_xyz * neutral
        assert sensor.neutral_at(kelvin) == pytest.approx(neutral, abs=1e-3)
        assert sensor.matrix_at(kelvin) == pytest.approx(
            expected / expected.sum(1)[:, None], abs=1e-3
        )


def test_a_dngs_gain_maps_flatten_it(tmp_path):
    pytest.importorskip("rawpy")
    shares = np.linspace(0, 1, 5)
    gains = 1 + np.add.outer(0.3 * shares, 0.6 * shares)[..., None] * (1.5, 1, 0.5)
    opcodes = struct.pack(">I", 4)
    for site, channel in enumerate((0, 1, 1, 2)):
        area = *divmod(site, 2), 128, 192, 0, 1, 2, 2
        body = struct.pack(">10I4dI", *area, 5, 5, 0.25, 0.25, 0, 0, 1)
        body += gains[..., channel].astype(">f4").tobytes()
        opcodes += struct.pack(">4I", 9, 0x01030000, 1, len(body)) + body
    true = 1 + np.add.outer(np.linspace(0, 0.3, 128), np.linspace(0, 0.6, 192))[..., None] * (
        1.5,
        1,
        0.5,
    )
    frame = mosaic(0.4 * generic_sensor().neutral_at(5000) / true)
    write_dng(tmp_path / "a.dng", frame, more_tags=[(51009, 7, len(opcodes), opcodes)])
    picture = wbedge.correct_file(tmp_path / "a.dng").picture
    assert np.ptp(picture.reshape(8, 16, 12, 16, 3).mean(axis=(1, 3)), axis=(0, 1)).max() < 2


def views(tint, count):
    rng = np.random.default_rng(0)
    for seed in range(count):
        shading = rng.uniform(0.2, 1.5, (4, 6, 1)).repeat(16, 0).repeat(16, 1)
        scene = lit(reflectances(seed=seed) * shading, rng.uniform(3000, 7000))
        yield mosaic(scene * np.exp([tint, 0, tint]))


@pytest.mark.parametrize("tint", [-0.25, 0.2])
def test_an_unknown_sensors_white_is_learnt_and_saved(cli, tint):
    np.stack(list(views(tint, 12))).tofile("clip.raw")
    cli("run", "clip.raw", *CLIP, "--estimate-every", 1, "--save-sensor", "s.json")
    sensor = wbedge.read_sensor("s.json")
    learnt = np.log(sensor.neutral_at(5000) / generic_sensor().neutral_at(5000))[::2]
    assert learnt == pytest.approx([tint] * 2, abs=0.06) and sensor.levels.black[0] == 64
    assert "generic" not in cli("run", "clip.raw", *CLIP[:4], "--sensor", "s.json")
    assert "no --sensor" in cli(
        "run", "clip.raw", *CLIP, "--sensor", "s.json", "--save-sensor", "t.json", fails=True
    )
