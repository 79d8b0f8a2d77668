import json
import os
from pathlib import Path

import numpy as np
import pytest
from charts import SHOT, chart_scene, write_shot
from frames import D65_MATRIX, cast_deg, mosaic, read, write_dng

import wbedge
from wbedge.imaging.sensor import SensorProfile

pytest.importorskip("cv2")
pytest.importorskip("colour")

from wbedge.calibration.chart_fit import EDITIONS, reference

CAMERA = SensorProfile.from_matrices(
    "true", {2850: D65_MATRIX * [[1.5], [1], [0.9]] + 0.03, 6500: D65_MATRIX * [[1.2], [1], [1.1]]}
)
LEVELS = (*SHOT, "--black", 256)


def scene_under(kelvin, **placing):
    white = 0.6 * CAMERA.neutral_at(kelvin)
    patches = reference(EDITIONS[0]) @ np.linalg.inv(CAMERA.matrix_at(kelvin)).T * white
    return chart_scene(patches, white, **placing)


@pytest.mark.parametrize(
    "placing",
    [
        *({"degrees": degrees} for degrees in (0, 37, 90, 180, 225, 290)),
        {"is_mirrored": True, "degrees": 10},
        {"pitch": 20},
    ],
)
def test_a_chart_is_found_however_it_lies_and_gives_the_cameras_matrix(cli, placing):
    write_shot("a.raw", scene_under(5000, **placing) * np.linspace(0.8, 1.1, 800)[:, None])
    cli("calibrate", "--chart", "a.raw:5000", *LEVELS, "--report", "r.json")
    sensor = wbedge.read_sensor("sensor.json")
    assert sensor.neutral_at(5000) == pytest.approx(CAMERA.neutral_at(5000), abs=0.01)
    assert sensor.matrix_at(5000) == pytest.approx(CAMERA.matrix_at(5000), abs=0.05)
    report = json.loads(Path("r.json").read_text())
    assert report["delta_e_mean"] < report["delta_e_left_out_mean"] < 1
    assert read("sensor.png").std() > 20


def test_two_lights_a_dark_and_a_flat_in_one_command(cli):
    radius = np.hypot.outer(np.linspace(-0.6, 0.6, 600), np.linspace(-0.8, 0.8, 800))
    falloff = 1 / (1 + radius[..., None] ** 2 * (1.2, 0.8, 0.6))
    write_shot("warm.raw", scene_under(2850) * falloff)
    write_shot("cool.raw", scene_under(6500) * falloff)
    write_shot("flat.raw", 0.6 * CAMERA.neutral_at(5000) * falloff)
    dark = np.zeros((600, 800, 3))
    dark[[7, 300], [9, 500]] = 0.3
    write_shot("dark.raw", dark)
    charts = ("--chart", "warm.raw:2850", "cool.raw:6500K")
    cli("calibrate", *charts, "--dark", "dark.raw", "--flat", "flat.raw", *SHOT, "-o", "s.json")
    sensor = wbedge.read_sensor("s.json")
    assert sensor.levels.black == pytest.approx((256,) * 4, abs=0.1)
    assert sensor.flaws.hot_pixels.tolist() == [[9, 7], [500, 300]]
    assert sensor.neutral_at(4000) == pytest.approx(CAMERA.neutral_at(4000), rel=0.05)
    assert sensor.matrix_at(2850) == pytest.approx(CAMERA.matrix_at(2850), abs=0.03)
    printed = cli("correct", "flat.raw", *SHOT, "--sensor", "s.json", "-o", "flat.png")
    assert "shading and hot pixels on" in printed
    assert (
        np.ptp(read("flat.png").reshape(6, 100, 8, 100, 3).mean(axis=(1, 3)), axis=(0, 1)).max() < 2
    )


def test_corners_in_any_order_serve_where_the_search_fails(cli):
    white = 0.6 * CAMERA.neutral_at(5000)
    patches = reference(EDITIONS[0]) @ np.linalg.inv(CAMERA.matrix_at(5000)).T * white
    scene = np.zeros((600, 800, 3))
    scene[100:500, 100:700] = patches.reshape(4, 6, 3).repeat(100, 0).repeat(100, 1)[::-1, ::-1]
    write_shot("a.raw", scene)
    printed = cli(
        "calibrate", "--chart", "a.raw", *LEVELS, "--corners", "100,100 700,500 700,100 100,500"
    )
    assert "under about" in printed and "dE2000 0." in printed


ACROSS = np.linspace(-1, 1, 800)[:, None]


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (lambda scene: scene * 0 + 0.3, "--corners"),
        (lambda scene: scene * 3.2, "clipped"),
        (lambda scene: scene * 0.03, "too dark"),
        (lambda scene: scene * np.exp(ACROSS * (0.5, 0, -0.5)), "two colours"),
        (
            lambda scene: (
                0.6 * CAMERA.neutral_at(5000) * (scene / 0.6 / CAMERA.neutral_at(5000)) ** 0.5
            ),
            "fits poorly",
        ),
    ],
)
def test_a_bad_shot_writes_no_profile(cli, change, advice):
    write_shot("a.raw", change(scene_under(5000)))
    assert advice in cli("calibrate", "--chart", "a.raw", *LEVELS, fails=True)
    assert not os.path.exists("sensor.json")


def test_shots_that_do_not_belong(cli):
    pytest.importorskip("rawpy")
    write_shot("warm.raw", scene_under(2850))
    write_shot("cool.raw", scene_under(6500))
    write_shot("blown.raw", np.ones((600, 800, 3)))
    for name, scale in (("a.dng", 1), ("b.dng", 1.2)):
        write_dng(name, mosaic(scene_under(5000)), matrices={21: D65_MATRIX * [[scale], [1], [1]]})
    for arguments, advice in {
        ("--chart", "warm.raw:6500", "cool.raw:2850"): "do not grow bluer",
        ("--chart", "a.dng", "b.dng"): "different cameras",
        ("--chart", "warm.raw:28"): "from 1500",
        ("--dark", "warm.raw"): "lens covered",
        ("--flat", "warm.raw"): "not flat",
        ("--flat", "blown.raw"): "clipped",
    }.items():
        assert advice in cli("calibrate", *arguments, *LEVELS, fails=True)
    assert not os.path.exists("sensor.json")


def test_a_real_chart(cli, data):
    chart = data / "raw-files/canon_g2_chart.crw"
    cli("calibrate", "--chart", chart, "--report", "r.json")
    assert json.loads(Path("r.json").read_text())["delta_e_mean"] < 3
    cli("correct", chart, "--sensor", "sensor.json", "-o", "out.png")
    assert cast_deg(read("out.png")[1250:1350, 930:1030]) < 2.5
